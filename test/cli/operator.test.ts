import { expect, test } from "vitest";
import { openOffice } from "./office.ts";

const WHY = ["--reason", "A drill"];

test("a freeze and a suspension hold a change until both are lifted", async () => {
  const office = await openOffice();
  const dana = office.shell("dana");
  expect(await dana.sees("freeze", ...WHY)).toMatchInlineSnapshot(`
    "
    Froze the whole gate.

    Nothing lands in shop
      dana froze shop: A drill (frozen)
      next: An operator ends the freeze with: gate unfreeze --repository shop --reason TEXT
    (exit 0)
    "
  `);
  await office.satisfy(await office.propose("tax", { "a.txt": "a\n" }));
  expect(await dana.sees("list")).toMatchInlineSnapshot(`
    "
    REQUEST  REPOSITORY  BUILDER  AGE  STATE    HELD BY  TITLE
    tax      shop        alex     <n>s waiting  frozen   A change

    Nothing lands in shop
      dana froze shop: A drill (frozen)
      next: An operator ends the freeze with: gate unfreeze --repository shop --reason TEXT

    In line for shop
      1.  tax  dana froze shop: A drill
    (exit 0)
    "
  `);
  await dana.gate("disable", "--role", "reviewer", ...WHY);
  expect(await dana.sees("unfreeze", ...WHY)).toMatchInlineSnapshot(`
    "
    Unfroze the whole gate.
    (exit 0)
    "
  `);
  expect((await office.status("tax")).waiting_on).toEqual(["reviewer"]);
  await dana.gate("enable", "--role", "reviewer", ...WHY);
  expect((await office.settled("tax")).state).toBe("promoted");
  expect(await office.shell("alex").sees("freeze", ...WHY)).toMatchInlineSnapshot(`
    "
    error[not_permitted]: alex may not freeze.
    hint: That takes the operator role, and alex is builder. Use the right key.
    (exit 1)
    "
  `);
});

test("list shows the line and what is under test, and stop cancels a job that it names", async () => {
  const office = await openOffice();
  const [dana, { ci }] = [office.shell("dana"), office.as];
  const [first, second] = [
    await office.propose("one", { "a.txt": "a\n" }),
    await office.propose("two", { "b.txt": "b\n" }),
  ];
  await office.satisfy(first);
  await office.settled("one");
  await office.satisfy(second);
  const job = await ci.claim({ wait: 30 });
  expect(await dana.sees("list")).toMatchInlineSnapshot(`
    "
    REQUEST  REPOSITORY  BUILDER  AGE  STATE   HELD BY  TITLE
    two      shop        alex     <n>s queued           A change

    In line for shop
      1.  two  being tested alone

    Under test for shop
      <short>  unit on ci  for <n>s 1 change: two

    Jobs in hand for shop
      <id>  ci has unit of <short>
    (exit 0)
    "
  `);
  await dana.gate("stop", job.id, ...WHY);
  expect(await ci.heartbeat(job)).toMatchObject({ cancelled: true });
});

test("release records only what the gate landed, and a token reads the API", async () => {
  const office = await openOffice();
  await office.shell("dana").gate("key", "new", "ship", "--role", "releaser", "--home", "home", "--out", "ship.jwk");
  const subject = await office.propose("tax", { "a.txt": "a\n" });
  const ship = office.clone("ship");
  const release = ["release", "--environment", "production", "--commit", subject.candidate_commit.slice(0, 8)];
  expect(await ship.sees(...release)).toMatchInlineSnapshot(`
    "
    error[not_promoted]: The gate never moved the target of shop to <short>.
    hint: Land it through the gate first, and release the commit that the target then points to.
    (exit 1)
    "
  `);
  await office.satisfy(subject);
  await office.settled("tax");
  expect(await ship.sees(...release)).toMatchInlineSnapshot(`
    "
    Recorded the release of shop to production at <commit>
    (exit 0)
    "
  `);

  const authorization = `Bearer ${(await ship.gate("token")).out.trim()}`;
  expect(await (await fetch(`${office.url}/v1/me`, { headers: { authorization } })).json()).toMatchObject({
    name: "ship",
  });
});
