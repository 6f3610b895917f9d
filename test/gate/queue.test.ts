import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Shelves } from "../../src/journal/shelves.ts";
import { eventually } from "../support/processes.ts";
import { GIT_ENV, MAIN, numbered, Repo } from "../support/repo.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

const QUEUE = { landing: "queue" };
const file = (name) => ({ [`src/${name}.ts`]: `${name}\n` });

/** A world with these changes ready, all from one base that the target has since left. */
async function lineUp(changes, policy = {}, meanwhile = file("meanwhile")) {
  const world = await createWorld({ ...QUEUE, ...policy });
  const base = world.tip();
  const first = await world.ready(meanwhile);
  await world.approve(first).catch(() => {});
  await world.lands(first);
  await world.control("freeze");
  const line = [];
  for (const files of changes) line.push(await world.ready(files, { base }));
  await world.control("unfreeze");
  world.runner = new Repo(join(world.dir, "runner.git"));
  return { world, line };
}

async function gitAs(world, name, args) {
  const header = `http.extraHeader=Authorization: Bearer ${await world.as(name).token()}`;
  return promisify(execFile)("git", ["--git-dir", world.runner.dir, "-c", header, ...args], {
    env: { ...GIT_ENV, GIT_TERMINAL_PROMPT: "0" },
  });
}

async function pathsIn(world, { commit }) {
  await gitAs(world, "ci", ["fetch", "--quiet", `${world.url}/git/${REPOSITORY}.git`, `+${commit}:refs/job`]);
  return world.runner.paths(commit);
}

const answer = (world, { commit, requirement, attempt }, passes, fields) =>
  world.attest(commit, { check: requirement, attempt, result: passes ? "passed" : "failed", ...fields });

/** Plays the runner until `isDone`, which by default is when nothing is left in line. Returns the commits that passed. */
async function drain(world, passes = () => true, isDone = ({ line }) => line.length === 0) {
  const green = new Set();
  await eventually(async () => {
    const job = await world.as("ci").claim();
    if (!job) return isDone(await world.as("ci").queue(REPOSITORY));
    const passed = passes(await pathsIn(world, job), job);
    if (passed) green.add(job.commit);
    await answer(world, job, passed);
  });
  return green;
}

test("changes from one base land behind their own merges, on one tested commit, with no second review", async () => {
  const top = { "src/ledger.ts": numbered(30, { 2: "top" }) };
  const { world, line } = await lineUp([file("a"), top], {}, { "src/ledger.ts": numbered(30, { 28: "end" }) });
  expect((await world.status(line[0])).state).toBe("queued");

  const green = await drain(world);

  for (const change of line) {
    const merge = await world.lands(change);
    expect(world.remote.git(["log", "-1", "--format=%P %(trailers:key=Gate-Request,valueonly)", merge])).toContain(
      `${change.candidate} ${change.id}`,
    );
  }
  expect([...green]).toEqual([world.tip()]);
  expect(world.remote.read("src/ledger.ts")).toBe(numbered(30, { 2: "top", 28: "end" }));
});

test("with squash, each change is one commit, and its candidate cannot land again", async () => {
  const { world, line } = await lineUp([file("a"), file("b")], { queue: { style: "squash" } });
  await drain(world);
  await eventually(async () => (await world.status(line[1])).state === "promoted");
  expect(world.remote.git(["rev-list", "--merges", MAIN])).toBe("");
  expect(world.remote.paths()).toEqual(expect.arrayContaining(["src/a.ts", "src/b.ts"]));
  await expect(world.submit(line[0], { request_id: "again" })).rejects.toMatchObject({ code: "already_promoted" });
});

test("the queue's commit must pass the checks of every change that it adds", async () => {
  const checks = { unit: { runners: ["ci"] }, e2e: { runners: ["ci2"] } };
  const { world, line } = await lineUp([file("a"), file("ui")], {
    checks,
    rules: [{ name: "ui", paths: ["ui.ts"], require: ["e2e"] }],
  });
  await world.attest(line[1].candidate, { as: "ci2", check: "e2e" });
  const job = await world.as("ci").claim({ wait: 30 });
  await answer(world, job, true);
  const second = await world.as("ci2").claim({ wait: 30 });
  expect([second.commit, second.requirement, world.remote.paths().includes("src/a.ts")]).toEqual([
    job.commit,
    "e2e",
    false,
  ]);
  await answer(world, second, true, { as: "ci2" });
  expect(await world.lands(line[1])).toBe(job.commit);
});

test("changes that require no check land with no runner", async () => {
  const { world, line } = await lineUp([file("a"), file("b")], { require: ["correctness"] });
  for (const change of line) await world.lands(change);
});

test("a breaking change is found and put out with its reason, the rest land, and a retry brings it back", async () => {
  const { world, line } = await lineUp(["a", "bad", "b", "c"].map(file));
  const green = await drain(world, (paths) => !paths.includes("src/bad.ts"));
  const [bad] = line.splice(1, 1);
  for (const change of line) await world.lands(change);
  expect(green).toContain(world.tip());
  expect((await world.held(bad, "check_failed")).reason).toContain("the only addition");

  await world.retry(bad, "unit", "maya");
  await drain(world);
  await world.lands(bad);
});

test("a target that is itself red puts no one out, says so, and takes the fix", async () => {
  const { world, line } = await lineUp([file("a"), file("b")]);
  const passes = (paths) => paths.includes("src/fix.ts");
  await drain(world, passes, ({ target_red, running }) => target_red.length > 0 && running.length === 0);
  for (const change of line) expect((await world.status(change)).state).toBe("queued");

  line.push(await world.ready(file("fix")));
  await drain(world, passes);
  for (const change of line) await world.lands(change);
});

describe("a conflict", () => {
  test("with the target is named, and does not stall the rest", async () => {
    const { world, line } = await lineUp([{ "src/meanwhile.ts": "other\n" }, file("a")]);
    await drain(world);
    await world.lands(line[1]);
    expect((await world.held(line[0], "conflict")).reason).toContain("src/meanwhile.ts");
  });

  test("with a change ahead waits for that one's fate", async () => {
    const { world, line } = await lineUp([{ "src/x.ts": "first\n", ...file("bad") }, { "src/x.ts": "second\n" }]);
    const job = await world.as("ci").claim({ wait: 30 });
    expect((await world.as("bo").queue(REPOSITORY)).line[1].why).toContain(`conflicts with ${line[0].id} (src/x.ts)`);
    await answer(world, job, false);
    await drain(world, (paths) => !paths.includes("src/bad.ts"));
    await world.lands(line[1]);
  });

  test("is what a sensitive file has when the target changed it after its approver saw it", async () => {
    const session = (edits) => ({ "src/auth/session.ts": numbered(10, edits) });
    const { world, line } = await lineUp([session({ 1: "mine" })], {}, session({ 10: "theirs" }));
    await world.held(line[0], "conflict");
  });
});

test.for([
  ["withdrawn", (world, change) => world.withdraw(change)],
  [
    "objected to",
    (world, change) =>
      world.object(change, {
        as: "remy",
        findings: [{ severity: "high", path: "src/a.ts", claim: "No.", evidence: "" }],
      }),
  ],
  ["pushed to", (world, change) => world.remote.commit(change.ref, [change.candidate], file("late"))],
])(
  "a change %s while its batch runs does not land on the late pass, and the other is tested again",
  async ([, interrupt]) => {
    const { world, line } = await lineUp([file("a"), file("b")]);
    const job = await world.as("ci").claim({ wait: 30 });
    await interrupt(world, line[0]);
    await answer(world, job, true);

    const green = await drain(world);

    expect(green).toContain(await world.lands(line[1]));
    expect(world.remote.paths()).not.toContain("src/a.ts");
  },
);

test("a run survives a restart, and the loss of the API's mirror", async () => {
  const { world, line } = await lineUp([file("a"), file("b")]);
  const job = await world.as("ci").claim({ wait: 30 });
  await world.stop();
  await promisify(execFile)("rm", ["-r", join(world.home, "data", "api")]);
  await world.start();
  expect(await pathsIn(world, job)).toContain("src/b.ts");
  await answer(world, job, true);
  expect(await world.lands(line[1])).toBe(job.commit);
});

test("a stack lands once the change beneath it has", async () => {
  const { world, line } = await lineUp([file("lower")]);
  const upper = await world.ready(file("upper"), { base: line[0].candidate });
  await world.held(upper, "depends_on");
  await drain(world);
  await world.lands(line[0]);
  await drain(world);
  await world.lands(upper);
});

test("the git endpoint serves only those who may read, and takes no push", async () => {
  const { world, line } = await lineUp([file("a")]);
  const url = `${world.url}/git/${REPOSITORY}.git`;
  await pathsIn(world, { commit: line[0].candidate });
  await expect(gitAs(world, "guest", ["ls-remote", url])).rejects.toThrow(/not found/);
  await expect(gitAs(world, "maya", ["push", url, `refs/job:${MAIN}`])).rejects.toThrow(/403/);
});

test("a runner that comes to a line which has lain idle is given a run", async () => {
  const filing = vi.spyOn(Shelves.prototype, "file");
  onTestFinished(() => filing.mockRestore());
  const { world } = await lineUp([file("a"), file("b")]);
  await world.stop("promoter");
  expect((await world.as("ci").queue(REPOSITORY)).line).toHaveLength(2);
  // What a quiet minute does to the journal's memory.
  for (const shelves of new Set(filing.mock.contexts)) shelves.sweep(true);
  expect(await world.as("ci").claim()).toMatchObject({ requirement: "unit" });
});

test("a pass uses up no attempt, so a commit that is tested again for a new check can still land", async () => {
  const policy = { ...QUEUE, limits: { retries: 0 } };
  const { world, line } = await lineUp([file("a")], policy);
  const job = await world.as("ci").claim({ wait: 60 });
  await world.control("freeze");
  await answer(world, job, true);
  const checks = { unit: { runners: ["ci"] }, lint: { runners: ["ci"] } };
  world.setPolicy({ ...policy, checks, require: ["unit", "lint", "correctness"] });
  await world.attest(line[0].candidate, { check: "lint" });
  await world.control("unfreeze");
  await drain(world);
  expect(await world.lands(line[0])).toBe(job.commit);
});

test("a change that was put out with its attempts used up comes back only on an operator's retry", async () => {
  const { world, line } = await lineUp([file("bad")], { limits: { retries: 0 } });
  const [change] = line;
  await drain(world, (paths) => !paths.includes("src/bad.ts"));
  await world.retry(change, "unit");
  expect((await world.held(change, "check_failed")).remedy).toContain("as an operator");
  await world.retry(change, "unit", "maya");
  await drain(world);
  await world.lands(change);
});
