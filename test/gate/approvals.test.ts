import { describe, expect, test } from "vitest";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { MAIN, numbered } from "../support/repo.ts";
import { createWorld, REPOSITORY, refused } from "../support/world.ts";

const SENSITIVE = { "src/auth/session.ts": "open\n" };
const inboxOf = async (world, name) => (await world.as(name).inbox()).proposals.map(({ request_id }) => request_id);

test("these need a person: both ends of a move, a mode, a link, any spelling, a middle commit, the last of many", async () => {
  const world = await createWorld({ limits: { files: 4000 } });
  const many = Object.fromEntries(Array.from({ length: 3200 }, (_, i) => [`docs/${i}.md`, `${i}\n`]));
  const middle = world.push({ "src/auth/key.ts": "x\n" }).candidate;
  for (const [files, options] of [
    [{ "src/auth/session.ts": null, "src/session.ts": numbered(10) }],
    [{ "src/auth/session.ts": { mode: "100755", content: numbered(10) } }],
    [{ "src/ledger.ts": { mode: "120000", content: "auth/session.ts" } }],
    [{ "src/AUTH/clé.ts": "x\n" }],
    [{ odd: { name: Buffer.from([0x61, 0xff]), content: "x\n" } }],
    [{ "test/ledger.test.ts": null }],
    [{ "src/auth/key.ts": null, "src/new.ts": "x\n" }, { parents: [middle] }],
    [{ ...many, "zz/Dockerfile": "FROM scratch\n" }],
  ]) {
    const change = await world.ready(files, options);
    expect(await world.blockers(change), Object.keys(files).at(-1)).toEqual(["approval_missing"]);
  }
});

test("a person is called only once checks and reviews have passed, and never for their own work", async () => {
  const world = await createWorld();
  const change = await world.propose(SENSITIVE, { by: "noor" });
  expect(await inboxOf(world, "maya")).toEqual([]);
  const waiting = world.status(change, { wait: 60 });

  await world.satisfy(change);

  expect(await waiting).toMatchObject({ state: "waiting", waiting_on: ["approver"] });
  expect([await inboxOf(world, "maya"), await inboxOf(world, "noor")]).toEqual([[change.id], []]);
  await world.approve(change);
  await world.lands(change);
});

describe("a rejection", () => {
  test("stands until its signer approves later by their own clock", async () => {
    const world = await createWorld();
    const change = await world.propose();
    const iat = nowInSeconds() - 30;
    await world.reject(change, { iat, comment: "Not before the audit." });
    await world.approve(change, { iat });
    await world.approve(change, { as: "noor" });
    expect((await world.held(await world.satisfy(change), "rejected")).reason).toContain("Not before the audit.");
    await world.approve(change);
    await world.lands(change);
  });

  test("stands against later revisions, and against an identical change elsewhere", async () => {
    const world = await createWorld();
    const first = await world.propose({ "a.txt": "a\n" });
    await world.reject(first);
    await world.held(await world.ready({ "a.txt": "b\n" }, { id: first.id }), "rejected");
    await world.held(await world.ready({ "a.txt": "a\n" }, { by: "bo" }), "rejected");
  });

  test("returns with the change that was rejected, though a fix was approved in between", async () => {
    const world = await createWorld();
    const first = await world.propose({ "a.txt": "a\n" });
    await world.reject(first, { iat: nowInSeconds() - 5 });
    await world.approve(await world.propose({ "a.txt": "fixed\n" }, { id: first.id }));
    await world.held(await world.ready({ "a.txt": "a\n" }, { id: first.id }), "rejected");
  });

  test("can be waived by another approver, which does not revive its signer's earlier approval", async () => {
    const world = await createWorld();
    const change = await world.propose(SENSITIVE);
    await world.approve(change, { iat: nowInSeconds() - 5 });
    const rejection = await world.reject(change);
    await refused(world.waive(change, rejection), "not_permitted");
    await world.waive(change, rejection, { as: "noor" });
    expect(await world.blockers(await world.satisfy(change))).toEqual(["approval_missing"]);
  });
});

describe("code owners", () => {
  async function owned(codeowners, rule = {}) {
    const policy = {
      approvals: { owners: { codeowners: true, ...rule } },
      require: ["unit", "owners"],
      sensitive: { require: ["owners"] },
    };
    const world = await createWorld(policy, { start: false });
    world.remote.commit(MAIN, [world.tip()], { ".github/CODEOWNERS": codeowners });
    world.enrol("noor", { teams: ["docs"], logins: ["noor-gh"] });
    await world.start();
    return world;
  }

  test("each changed path needs one of its own, as the target's file has them", async () => {
    const world = await owned("\uFEFF* @maya\r\n*.md @acme/docs\r\n");
    const change = await world.ready({ "README.md": "x\n", ".github/CODEOWNERS": "* @noor-gh\n" });
    expect(await inboxOf(world, "noor")).toEqual([change.id]);
    await world.approve(change, { as: "noor" });
    expect((await world.held(change, "approval_missing")).reason).toContain(".github/CODEOWNERS to @maya");
    await world.approve(change);
    await world.lands(change);
  });

  test("an owner that maps to no one holds the change, and says so", async () => {
    const world = await owned("* @maya\n/src/ @left-last-year\n", { approvers: ["maya"] });
    const change = await world.ready();
    await world.approve(change);
    expect((await world.held(change, "approval_missing")).reason).toContain(
      "@left-last-year, whom no approver's key file names",
    );
  });

  test("a path with no owner goes to the approval's own approvers, and with none is held", async () => {
    const world = await owned("/docs/ @noor-gh\n");
    const change = await world.ready();
    expect((await world.held(change, "approval_missing")).reason).toContain("no owner for src/ledger.ts");
    await refused(world.approve(change, { as: "noor" }), "not_permitted");
  });
});

describe("an override", () => {
  const OVERRIDE = { override: { signers: ["maya", "noor"], count: 2 } };
  const override = (world, change, as) =>
    world.post(as, "override", { ...change.subject, reason: "Checkout is down." });

  test("takes as many people as the policy says, lands past failures, and says so", async () => {
    const world = await createWorld(OVERRIDE);
    const change = await world.propose(SENSITIVE);
    await world.attest(change.candidate, { result: "failed" });
    await override(world, change, "maya");
    await override(world, change, "maya");
    await world.held(change, "check_failed");

    await override(world, change, "noor");

    await world.lands(change);
    expect((await world.status(change)).conditions.at(-1)).toMatchObject({
      name: "gate.override",
      overridden: true,
      by: ["maya", "noor"],
    });
  });

  test("is for one subject, and skips neither the base nor a freeze", async () => {
    const world = await createWorld(OVERRIDE);
    await world.control("freeze", { repository: REPOSITORY });
    const change = await world.propose();
    for (const as of ["maya", "noor"]) await override(world, change, as);
    expect(await world.blockers(change)).toEqual(["frozen"]);
    world.remote.commit(MAIN, [world.tip()], { "hotfix.txt": "x\n" });
    await world.control("unfreeze", { repository: REPOSITORY });
    await world.held(change, "base_stale");
    expect(await world.blockers(await world.propose(undefined, { id: change.id }))).toEqual([
      "check_missing",
      "review_missing",
    ]);
  });
});
