import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { passing, suite } from "../reports/support.ts";
import { createGitHubWorld, refusal } from "../support/github.ts";
import { play, serveDispatches, WORKFLOW, WORKFLOW_FILE } from "../support/github-actions.ts";
import { Issuer } from "../support/issuer.ts";
import { eventually } from "../support/processes.ts";
import { MAIN, Repo } from "../support/repo.ts";
import { POLICY, REPOSITORY } from "../support/world.ts";

const DISPATCH = "actions/create-workflow-dispatch";
const UNIT = { runners: ["ci"], run: "sh check.sh", reports: ["junit.xml"], dispatch: "gate.yml" };
const GREEN = `env; echo '${suite(passing())}' >junit.xml`;

async function scene({ unit, settings, ...policy } = {}) {
  const checks = { unit: { ...UNIT, ...unit }, lint: { runners: ["ci"] } };
  const world = await createGitHubWorld({ checks, ...policy }, { settings, start: false });
  const issuer = await new Issuer().start();
  issuer.enrol(world);
  const runs = serveDispatches(world.github);
  await world.start();
  const run = (index) => eventually(() => runs[index]);
  const jobs = async () => (await world.as("maya").queue(REPOSITORY)).jobs;
  return { world, issuer, runs, run, jobs };
}

describe("the shipped workflow", () => {
  test("passes actionlint, and gives the job that runs candidate code no permission", () => {
    expect(() => execFileSync("actionlint", ["-version"]), "install actionlint, from conda-forge").not.toThrow();
    expect(execFileSync("actionlint", [WORKFLOW_FILE], { encoding: "utf8" })).toBe("");
    expect([WORKFLOW.permissions, WORKFLOW.jobs.check.permissions]).toEqual([{}, undefined]);
  });

  test("tests a candidate, and then a queue commit that only the gate has", async () => {
    const { world, issuer, runs, run } = await scene({ landing: "queue" });
    const base = world.tip();
    world.remote.commit(MAIN, [base], { "README.md": "moved on\n" });
    const change = await world.propose({ "check.sh": GREEN }, { base });
    await world.review(change);

    expect(await run(0)).toMatchObject({
      ref: MAIN,
      inputs: { check: "unit", commit: change.candidate, attempt: "1" },
    });
    expect(await play(world, issuer, runs[0])).toMatchObject({ job: "report", code: 0 });
    const { commit } = (await run(1)).inputs;
    expect(() => world.remote.git(["cat-file", "-e", commit])).toThrow();
    expect(await play(world, issuer, runs[1])).toMatchObject({ job: "report", code: 0 });
    expect([await world.lands(change), runs.length]).toEqual([commit, 2]);

    const [{ payload }] = (await world.as("maya").evidence(REPOSITORY, commit)).evidence;
    expect(payload).toMatchObject({ command: UNIT.run, sandbox: true, tests: { total: 1 } });
    const log = `${await world.as("maya").artifact(REPOSITORY, payload.artifacts[0].sha256)}`;
    expect([log.includes("CI=true"), log.includes("ACTIONS_ID_TOKEN")]).toEqual([true, false]);
  });

  test("reports a failure, and believes neither its inputs nor what the check's job hands on", async () => {
    const { world, issuer, run } = await scene();
    const change = await world.propose({ "check.sh": "echo broken; exit 3" });
    const { inputs } = await run(0);
    for (const lie of [{ job: "none" }, { commit: change.base }, { check: "lint" }, { attempt: "2" }])
      expect(await play(world, issuer, { inputs: { ...inputs, ...lie } })).toMatchObject({ job: "fetch", code: 1 });

    const tampering = (tamper) =>
      play(world, issuer, { inputs }, (job, artifacts) => job === "check" && tamper(join(artifacts, "result")));
    const linked = await tampering((dir) => {
      const log = join(
        dir,
        readdirSync(dir).find((name) => name !== "result.json"),
      );
      rmSync(log);
      symlinkSync(join(world.home, "gate.yaml"), log);
    });
    expect(linked.log).toContain("has other content under the digest");
    const redirected = await tampering((dir) => {
      const result = JSON.parse(readFileSync(join(dir, "result.json"), "utf8"));
      writeFileSync(join(dir, "result.json"), JSON.stringify({ ...result, commit: change.base, check: "lint" }));
    });
    expect(redirected).toMatchObject({ job: "report", code: 1, log: expect.stringContaining("Recorded unit") });
    expect(await world.blockers(change)).toContain("check_failed");
    expect((await world.as("maya").evidence(REPOSITORY, change.base)).evidence).toEqual([]);
  });
});

describe("dispatch", () => {
  test("starts a lost workflow again, up to the limit, and then when an operator says so", async () => {
    const { world, runs, run, jobs } = await scene({
      unit: { timeout_seconds: 1 },
      limits: { retries: 1 },
      settings: { lease_seconds: 2 },
    });
    await world.propose();
    const isSetAside = ({ job }) => job && Date.parse(job.expires_at) > Date.now() + 3_600_000;
    await eventually(async () => (await world.journal()).some(isSetAside));
    expect(new Set(runs.map(({ inputs }) => inputs.job)).size).toBe(2);
    await world.control("stop", { job_id: (await jobs())[0].id });
    await run(2);
  });

  test("does not start a lease twice, after a lost reply or a restart", async () => {
    const { world, runs, run } = await scene();
    world.github.failNext(DISPATCH, "drop-reply");
    const first = await world.propose();
    await run(0);
    await world.stop("api");
    await world.start({ promoter: false });
    const second = await world.propose();
    await run(1);
    expect(runs.map(({ inputs }) => inputs.commit)).toEqual([first.candidate, second.candidate]);
  });

  test("uses up no tries while the forge is down", async () => {
    const { world, run } = await scene({ limits: { retries: 0 }, settings: { lease_seconds: 1 } });
    world.github.failNext(DISPATCH, refusal(503, "Service Unavailable"));
    const change = await world.propose();
    expect((await run(0)).inputs.commit).toBe(change.candidate);
  });

  test("is not held up by another repository's forge, which hangs", async () => {
    const { world, run } = await scene();
    const asked = [];
    const silent = createServer(({ url }) => asked.push(url));
    await once(silent.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => silent.close().closeAllConnections());
    const other = new Repo(join(world.dir, "other.git"));
    const [base_commit, source_ref] = [other.commit(MAIN, [], { a: "a\n" }), "refs/heads/agents/ada/work"];
    const candidate_commit = other.commit(source_ref, [base_commit], { a: "b\n" });
    const forge = { kind: "github", api: `http://127.0.0.1:${silent.address().port}`, repository: "acme/other" };
    world.write("secrets/api/dispatch/other.token", "dispatches");
    world.write("policy/other.yaml", { ...POLICY, remote: other.dir, checks: { unit: UNIT }, forge });
    const subject = { repository: "other", request_id: "work", base_commit, candidate_commit, target_ref: MAIN };
    await world.post("ada", "proposal", { ...subject, source_ref, title: "Work" });
    await eventually(() => asked.length > 0);
    const waiting = promisify(silent.getConnections.bind(silent));

    const change = await world.propose();
    expect([(await run(0)).inputs.commit, await waiting(), asked.length]).toEqual([change.candidate, 1, 1]);
  });

  test("hands back a job that the forge refused, and leaves other checks to their runners", async () => {
    const { world, run, jobs } = await scene({ require: ["unit", "lint", "correctness"] });
    world.github.failNext(DISPATCH, refusal(422, "Workflow does not have 'workflow_dispatch' trigger"));
    await world.propose();
    const { inputs } = await run(0);
    expect(await jobs()).toMatchObject([{ id: inputs.job, requirement: "unit", holder: "ci" }]);
    expect((await world.journal()).filter(({ kind }) => kind === "lapse")).toMatchObject([{ cause: "returned" }]);
  });
});
