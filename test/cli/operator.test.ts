import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";
import { cloneOf, detailOf, settled, shellOf } from "./shell.ts";

const WHY = ["--reason", "A drill"];

test("a freeze and a suspension hold a change until both are lifted", async () => {
  const world = await createWorld({ landing: "queue" });
  const maya = shellOf(world, "maya");
  expect(await maya.sees("freeze", ...WHY)).toMatchInlineSnapshot(`
    "
    Froze the whole gate.

    Nothing lands in books
      maya froze books: A drill (frozen)
      next: An operator ends the freeze with: gate unfreeze --repository books --reason TEXT
    (exit 0)
    "
  `);
  await world.satisfy(await world.propose({ "a.txt": "a\n" }, { id: "tax" }));
  expect(await maya.sees("list")).toMatchInlineSnapshot(`
    "
    REQUEST  REPOSITORY  BUILDER  AGE  STATE    HELD BY  TITLE
    tax      books       ada      <n>s waiting  frozen   Title of tax

    Nothing lands in books
      maya froze books: A drill (frozen)
      next: An operator ends the freeze with: gate unfreeze --repository books --reason TEXT

    In line for books
      1.  tax  maya froze books: A drill
    (exit 0)
    "
  `);
  await maya.gate("disable", "--role", "reviewer", ...WHY);
  expect(await maya.sees("unfreeze", ...WHY)).toMatchInlineSnapshot(`
    "
    Unfroze the whole gate.
    (exit 0)
    "
  `);
  expect((await detailOf(world, "tax")).status.waiting_on).toEqual(["reviewer"]);
  await maya.gate("enable", "--role", "reviewer", ...WHY);
  expect((await settled(world, "tax")).state).toBe("promoted");
  expect(await shellOf(world, "ada").sees("freeze", ...WHY)).toMatchInlineSnapshot(`
    "
    error[not_permitted]: ada may not freeze.
    hint: That takes the operator role, and ada is builder. Use the right key.
    (exit 1)
    "
  `);
});

test("list shows the line and what is under test, and stop cancels a job that it names", async () => {
  const world = await createWorld({ landing: "queue" });
  const [maya, ci] = [shellOf(world, "maya"), world.as("ci")];
  const [first, second] = [
    await world.propose({ "a.txt": "a\n" }, { id: "one" }),
    await world.propose({ "b.txt": "b\n" }, { id: "two" }),
  ];
  await world.satisfy(first);
  await settled(world, "one");
  await world.satisfy(second);
  const job = await ci.claim({ wait: 30 });
  expect(await maya.sees("list")).toMatchInlineSnapshot(`
    "
    REQUEST  REPOSITORY  BUILDER  AGE  STATE   HELD BY  TITLE
    two      books       ada      <n>s queued           Title of two

    In line for books
      1.  two  being tested alone

    Under test for books
      <short>  unit on ci  for <n>s 1 change: two

    Jobs in hand for books
      <id>  ci has unit of <short>
    (exit 0)
    "
  `);
  await maya.gate("stop", job.id, ...WHY);
  expect(await ci.heartbeat(job)).toMatchObject({ cancelled: true });
});

test("release records only what the gate landed, and a token reads the API", async () => {
  const world = await createWorld({ landing: "queue" });
  const change = await world.propose({ "a.txt": "a\n" }, { id: "tax" });
  const deploy = cloneOf(world, "deploy");
  const release = ["release", "--environment", "production", "--commit", change.candidate.slice(0, 8)];
  expect(await deploy.sees(...release)).toMatchInlineSnapshot(`
    "
    error[not_promoted]: The gate never moved the target of books to <short>.
    hint: Land it through the gate first, and release the commit that the target then points to.
    (exit 1)
    "
  `);
  await world.satisfy(change);
  await settled(world, "tax");
  expect(await deploy.sees(...release)).toMatchInlineSnapshot(`
    "
    Recorded the release of books to production at <commit>
    (exit 0)
    "
  `);

  const authorization = `Bearer ${(await deploy.gate("token")).out.trim()}`;
  expect(await (await fetch(`${world.url}/v1/me`, { headers: { authorization } })).json()).toMatchObject({
    name: "deploy",
  });
});
