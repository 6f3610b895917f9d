import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { cappedWorld, MiB } from "../limits/capped.ts";
import { MAIN } from "../support/repo.ts";
import { refused } from "../support/world.ts";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

/** A folder that holds `width` of the one below, for each of `widths`. It takes a few objects to spell any number of files. */
function folderOf({ remote }, widths, name = "f") {
  let entry = `100644 blob ${remote.git(["hash-object", "-w", "--stdin"], "text\n")}`;
  for (const width of widths)
    entry = `040000 tree ${remote.git(["mktree"], times(width, (i) => `${entry}\t${name}${i}\n`).join(""))}`;
  return { mode: "040000", oid: entry.slice(-40) };
}

/** A change whose last commit adds one small file, after a commit for each of `messages`. */
function afterCommits(world, messages) {
  const commits = messages.flatMap((message, i) => [
    `commit refs/heads/long\ncommitter T <t@example.invalid> ${1_800_000_000 + i} +0000\ndata ${message.length}\n`,
    message,
    i === 0 ? `\nfrom ${MAIN}^0\n` : "\n",
  ]);
  world.remote.git(["fast-import", "--quiet", "--force"], Buffer.concat(commits.map((part) => Buffer.from(part))));
  return world.push({ "src/small.ts": "small\n" }, { parents: [world.remote.tip("refs/heads/long")] });
}

/** A change of one small file, whose first commit adds a folder that its second takes away. */
function afterUndoing(world, folder) {
  const first = world.push({ scratch: folder });
  return world.push({ scratch: null, "src/small.ts": "small\n" }, { parents: [first.candidate] });
}

/** As many changes of one file, from one git. */
function pushMany(world, count) {
  const { subject, base, by } = world.push();
  const refOf = (i) => `refs/heads/agents/${by}/open-${i}`;
  const commits = times(count, (i) => [
    `commit ${refOf(i)}\nmark :1\ncommitter T <t@example.invalid> 1800000000 +0000\ndata 0\nfrom ${base}\n`,
    `M 100644 inline src/${i}\ndata <<END\n${i}\nEND\n\nget-mark :1\n`,
  ]);
  const candidates = world.remote.git(["fast-import", "--quiet"], commits.flat().join("")).split("\n");
  return candidates.map((candidate_commit, i) => {
    const id = `open-${i}`;
    return { by, id, ref: refOf(i), subject: { ...subject, request_id: id, candidate_commit } };
  });
}

/** Asserts the refusal and its cause, and that the journal gained nothing of the change's size. */
async function isTooLarge(world, change, cause, code = "too_large") {
  expect((await refused(world.submit(change), code)).message).toMatch(cause);
  expect(JSON.stringify((await world.journal()).at(-1)).length).toBeLessThan(2000);
}

test("too many files, too long paths and too deep folders are refused, however few objects spell them", async () => {
  const world = await cappedWorld();
  await isTooLarge(world, world.push({ big: folderOf(world, [11, 9091]) }), /100000 changed files/);
  await isTooLarge(world, world.push({ big: folderOf(world, [1000, 1000, 1000, 1000]) }), /100000 changed files/);
  await isTooLarge(world, world.push({ big: folderOf(world, [200, 200], "n".repeat(240)) }), /16 MiB of paths/);
  await isTooLarge(world, world.push({ [`${"d/".repeat(LIMITS.nesting + 1)}f`]: "deep\n" }), /nested more than/);
});

test("a change of as many files as may be read is left to the policy's own limit", async () => {
  const world = await cappedWorld();
  const change = world.push({ big: folderOf(world, [1000, LIMITS.changedFiles / 1000]) });
  await isTooLarge(world, change, /100,?000/, "over_budget");

  world.setPolicy({ limits: { files: LIMITS.changedFiles, lines: LIMITS.changedFiles } });
  await world.submit(change);
  expect(await world.blockers(change)).toEqual(["check_missing", "review_missing"]);
});

test("commits are taken up to their limit", async () => {
  const world = await cappedWorld();
  await isTooLarge(world, afterCommits(world, times(LIMITS.commitsPerChange, String)), /10000 commits/);
  await world.submit(afterCommits(world, times(LIMITS.commitsPerChange - 1, String)));
});

test("a small change cannot bring a large one into the journal through its earlier commits", async () => {
  const world = await cappedWorld();
  const undoing = (files) => afterUndoing(world, folderOf(world, [100, files / 100]));
  await isTooLarge(world, undoing(LIMITS.interimEdits), /20000 edits that later commits undo/);

  await world.submit(undoing(LIMITS.interimEdits / 2));
  expect(JSON.stringify((await world.journal()).at(-1)).length).toBeLessThan(5 * MiB);
});

test("a huge commit is not held, nor many large ones read to the end", async () => {
  // The git of a remote on a path would run under the gate's cap.
  const world = await cappedWorld({ http: true, lowered: { objectBytes: 4 * MiB, historyBytes: 16 * MiB } });
  const { objectBytes, historyBytes } = world.limits;
  await isTooLarge(world, afterCommits(world, [Buffer.alloc(objectBytes, "m")]), /commit \w+ is over the limit/);
  const large = Array(1 + historyBytes / (objectBytes / 2)).fill(Buffer.alloc(objectBytes / 2, "m"));
  await isTooLarge(world, afterCommits(world, large), /of commits and trees/);
  await world.propose();
});

test("a huge text file is not counted or shown, and needs a person", async () => {
  const world = await cappedWorld();
  const change = await world.ready({ "src/huge.txt": { content: Buffer.alloc(LIMITS.objectBytes + 1, "\n") } });
  expect(await world.blockers(change)).toEqual(["approval_missing"]);
  await refused(world.as("maya").changePack(change.subject, 1), "too_large");
});

test("a source that brings too much is refused, and none of it is kept", async () => {
  const world = await cappedWorld({ lowered: { fetchBytes: 4 * MiB } });
  world.remote.git(["config", "core.compression", "0"]);
  const change = world.push({ "noise.bin": { content: randomBytes(world.limits.fetchBytes + MiB) } });
  for (const title of ["Once", "Again"]) {
    expect((await refused(world.submit(change, { title }), "too_large")).message).toContain("MiB of new objects");
  }
});

test("a remote that says nothing is given up on", async () => {
  const world = await cappedWorld({ http: true, lowered: { remoteGitSeconds: 10 } });
  world.server.fault = "hang";
  expect((await refused(world.propose(), "remote_unavailable")).message).toMatch(/no answer in \d+ s/);
});

test("a builder with too many open requests makes room by withdrawing one, and no other is held up", async () => {
  const world = await cappedWorld({ lowered: { openRequestsPerBuilder: 3 } });
  const open = pushMany(world, world.limits.openRequestsPerBuilder);
  for (let i = 0; i < open.length; i += 500)
    await Promise.all(open.slice(i, i + 500).map((each) => world.submit(each)));

  const change = world.push();
  await isTooLarge(world, change, /open requests/);
  await world.propose(undefined, { by: "bo" });
  await world.withdraw(open[0]);
  await world.submit(change, { title: "Now there is room" });
});
