import { join } from "node:path";
import { expect, test } from "vitest";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { generateKey } from "../../src/records/signer.ts";
import { eventually } from "../support/processes.ts";
import { MAIN, Repo } from "../support/repo.ts";
import { createWorld, POLICY, REPOSITORY } from "../support/world.ts";
import { Export, land } from "./support.ts";

/** What happens to an honest gate, and must not make its export fail. */

const WATCHFUL = { settings: { poll_seconds: 1 } };

const seenAt = (world, tip) => eventually(async () => (await world.as("maya").me()).repositories[0].tip === tip);

async function nextSecond() {
  const since = nowInSeconds() + 1;
  await eventually(() => nowInSeconds() >= since);
  return since;
}

test("keys that are replaced, and files that are invalid for a while", async () => {
  const world = await createWorld();
  await land(world);
  const waiting = await world.propose();
  await world.review(waiting);
  for (const name of ["ada", "rita", "maya"]) {
    world.keys[name] = generateKey();
    world.enrol(name);
  }
  await world.submit(waiting);
  world.write(`policy/${REPOSITORY}.yaml`, "version: [");
  world.write("keys/remy.yaml", "kind: robot");
  await world.held(waiting, "config_invalid");
  await world.control("freeze");
  await world.stop();
  await world.start();
  await world.control("unfreeze");
  world.setPolicy();
  world.enrol("remy");
  await world.lands(await world.satisfy(waiting));

  expect(await (await Export.of(world)).verifyWith()).toMatchObject({ verified: true, targets: [{ promotions: 2 }] });
});

test("a replica that started with old key files, long before another took a record under a new key", async () => {
  const world = await createWorld();
  world.keys.maya = generateKey();
  world.enrol("maya");
  await land(world);
  await world.control("freeze");
  const exported = await Export.of(world);

  await exported.forge((entries) => {
    const stale = entries.find(({ kind, by }) => kind === "keys" && by === "api");
    const at = new Date(Date.now() - 2 * 3_600_000).toISOString();
    return entries.flatMap((entry) => (entry.kind === "control" ? [{ ...stale, at }, entry] : entry));
  });
  expect(await exported.verify()).toMatchObject({ verified: true });
});

test("two repositories, each against its own clone", async () => {
  const world = await createWorld();
  const other = new Repo(join(world.dir, "other.git"));
  const base = other.commit(MAIN, [], { "a.txt": "a\n" });
  world.write("policy/other.yaml", { ...POLICY, remote: other.dir });
  const ref = "refs/heads/agents/ada/change-1";
  const candidate = other.commit(ref, [base], { "a.txt": "b\n" });
  const subject = { request_id: "change-1", base_commit: base, candidate_commit: candidate, target_ref: MAIN };
  const change = { by: "ada", ref, subject: { ...subject, repository: "other" } };
  await world.submit(change);
  await land(world);
  await world.attest(candidate, { repository: "other" });
  await world.review(change);
  await eventually(async () => (await world.status(change)).state === "promoted");
  const exported = await Export.of(world);

  for (const [dir, repository] of [
    [world.remote.dir, REPOSITORY],
    [other.dir, "other"],
  ]) {
    const { verified, targets } = await exported.verifyWith(dir);
    expect([verified, targets.filter(({ account }) => account)]).toMatchObject([
      true,
      [{ repository, account: { gated: 1 } }],
    ]);
  }
});

test("a rewind that an operator adopts, after which the rewound commits are pruned", async () => {
  const world = await createWorld({}, WATCHFUL);
  const [first, second] = [await land(world), await land(world)];
  for (const { ref } of [first, second]) world.remote.git(["update-ref", "-d", ref]);
  world.remote.git(["update-ref", MAIN, first.base]);
  await seenAt(world, first.base);
  await world.control("unfreeze", { repository: REPOSITORY });
  const since = await nextSecond();
  await land(world);
  world.remote.git(["gc", "--quiet", "--prune=now"]);
  const exported = await Export.of(world);

  expect(await exported.verify()).toMatchObject({ verified: true, notices: [{ kind: "rewind" }] });
  expect(await exported.verifyWith()).toMatchObject({ verified: false, targets: [{ account: { gated: 1 } }] });
  expect(await exported.verifyWith(undefined, { since })).toMatchObject({ verified: true, skipped: 2 });
});

test("a restore that lost a landing, and was accepted", async () => {
  const world = await createWorld();
  const [waiting, backup] = [await world.propose(), join(world.dir, "backup.db")];
  expect(await world.gate(["backup", backup, "--home", world.home])).toMatchObject({ code: 0 });
  await world.lands(await world.satisfy(waiting));
  await world.stop();
  world.write("gate.yaml", { id: "test-gate", database: "data/restored.db" });
  expect(await world.gate(["restore", backup, "--home", world.home])).toMatchObject({ code: 0 });
  await world.start();
  const next = await world.ready();
  const [lost_head] = /[0-9a-f]{64}/.exec((await world.held(next, "frozen")).remedy);
  await world.control("accept_rollback", { lost_head });
  await world.lands(next);
  const exported = await Export.of(world);

  expect((await exported.verify()).notices.map(({ kind }) => kind).sort()).toEqual(["bypass", "rollback"]);
  expect((await exported.verifyWith()).targets).toMatchObject([{ account: { gated: 1, bypass: [waiting.candidate] } }]);
});

test("a target that is changed and changed back is reported, since what it gained meanwhile is not accounted for", async () => {
  const world = await createWorld({}, WATCHFUL);
  await land(world);
  const trunk = world.remote.commit("refs/heads/trunk", [world.tip()], { "trunk.txt": "x\n" });
  world.setPolicy({ target: "refs/heads/trunk" });
  await seenAt(world, trunk);
  const unseen = world.remote.commit(MAIN, [world.tip()], { "unseen.txt": "x\n" });
  world.setPolicy();
  await seenAt(world, unseen);
  await land(world);

  expect(await (await Export.of(world)).verifyWith()).toMatchObject({
    verified: true,
    notices: [{ kind: "retarget" }, { kind: "retarget", detail: expect.stringContaining(unseen) }],
  });
});
