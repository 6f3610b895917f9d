import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { noSandbox } from "../../src/sandbox/open.ts";
import { startRunner } from "../../src/workers/runner.ts";
import { failing, passing, suite } from "../reports/support.ts";
import { lingering } from "../sandbox/behaviour.ts";
import { eventually, spawnGate } from "../support/processes.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

const writes = (xml) => `echo '${xml}' >junit.xml`;
const GREEN = writes(suite(passing()));
const policy = (check) => ({
  checks: { unit: { runners: ["ci"], run: "sh test.sh", reports: ["junit.xml"], ...check } },
});

function runnerIn(world) {
  const events = [];
  const options = { client: world.as("ci"), sandbox: noSandbox, dir: join(world.dir, "clones"), hide: [] };
  const runner = startRunner({ ...options, onEvent: (event) => events.push(event) });
  onTestFinished(() => runner.stop());
  return { seen: (type) => eventually(() => events.find((event) => event.type === type)), events };
}

/** A script that says when it has begun, and then waits to be let go. */
function gated(world) {
  const [begun, go] = [join(world.dir, "begun"), join(world.dir, "go")];
  return {
    script: `touch ${begun}; until [ -e ${go} ]; do sleep 0.05; done; ${GREEN}`,
    begun: () => eventually(() => existsSync(begun)),
    letGo: () => writeFileSync(go, ""),
  };
}

const evidenceOn = async (world, { candidate }) =>
  (await world.as("ci").evidence(REPOSITORY, candidate)).evidence.map(({ payload }) => payload);

test("gate runner tests the exact commit, and finishes its job when asked to stop", async () => {
  const world = await createWorld(policy());
  const { script, begun, letGo } = gated(world);
  const change = await world.propose({ "test.sh": `git rev-parse HEAD; echo "[$GATE_KEY]" >&2; ${script}` });
  const runner = spawnGate(["runner", "--no-sandbox"], { env: world.envOf("ci") });
  await begun();
  runner.kill("SIGINT");
  await eventually(() => runner.output.stderr.includes("Finishing"));
  letGo();
  expect((await runner.done).code).toBe(0);

  const [evidence] = await evidenceOn(world, change);
  expect(evidence).toMatchObject({ result: "passed", sandbox: false, command: "sh test.sh", tests: { total: 1 } });
  expect(evidence.artifacts.map(({ name }) => name)).toEqual(["log.txt", "junit.xml"]);
  expect(`${await world.as("ci").artifact(REPOSITORY, evidence.artifacts[0].sha256)}`).toBe(
    `${change.candidate}\n[]\n`,
  );
  await world.review(change);
  await world.lands(change);
});

test("a killed runner leaves no process behind", async () => {
  const world = await createWorld(policy());
  const { command, started, died } = await lingering("sleep 600");
  const change = await world.propose({ "test.sh": `cd ${command.cwd}; ${command.argv[2]}` });
  const runner = spawnGate(["runner", "--no-sandbox"], { env: { ...world.envOf("ci"), TMPDIR: world.dir } });
  await started;
  await runner.kill();
  await died;
  expect(await evidenceOn(world, change)).toEqual([]);
});

test("only a runner's key starts it", async () => {
  const world = await createWorld();
  const { code, stderr } = await world.gate(["runner", "--no-sandbox"], { as: "ada" });
  expect([code, stderr]).toEqual([1, expect.stringContaining("ada is not a runner")]);
});

test("a builder sees the failed tests and the end of the log", async () => {
  const world = await createWorld(policy());
  runnerIn(world);
  const change = await world.propose({ "test.sh": `${writes(suite(failing("adds")))}; echo "off by one"; exit 1` });
  const condition = await world.held(change, "check_failed");
  expect(condition).toMatchObject({ failed_tests: ["s > adds"], log_tail: expect.stringContaining("off by one") });
});

test.each([
  ["there before the command ran", { "test.sh": "", "junit.xml": suite(passing()) }],
  ["leads out of the checkout", { "test.sh": 'ln -s "$(command -v sh)" junit.xml' }],
  ["time limit of 1 s", { "test.sh": `${GREEN}; sleep 600` }, { timeout_seconds: 1 }],
  ["cannot be checked out", { ["n".repeat(300)]: "" }],
])("fails a check: %s", async (problem, files, check) => {
  const world = await createWorld(policy(check));
  await world.propose(files);
  const { evidence } = await runnerIn(world).seen("attested");
  expect(evidence).toMatchObject({ result: "failed", problems: [expect.stringContaining(problem)] });
  expect(evidence.artifacts?.map(({ name }) => name) ?? []).not.toContain("junit.xml");
});

test("a withdrawn change's job is stopped", async () => {
  const world = await createWorld(policy());
  const { script, begun } = gated(world);
  const change = await world.propose({ "test.sh": script });
  const { seen } = runnerIn(world);
  await begun();
  await world.withdraw(change);
  await seen("cancelled");
  expect(await evidenceOn(world, change)).toEqual([]);
});

test("a job outlasts its first lease and a restart of the gate", async () => {
  const world = await createWorld(policy(), { settings: { lease_seconds: 5 } });
  const { script, begun, letGo } = gated(world);
  const change = await world.propose({ "test.sh": script });
  const { seen, events } = runnerIn(world);
  await begun();
  await eventually(async () => (await world.journal()).filter(({ kind }) => kind === "lease").length > 1);
  await world.stop();
  letGo();
  await world.start();
  await seen("attested");
  expect(events.map(({ type }) => type)).toEqual(["claimed", "attested"]);
  expect(await evidenceOn(world, change)).toMatchObject([{ result: "passed" }]);
});

test("the runner's own fault is no evidence, and the job is done once it is mended", async () => {
  const world = await createWorld(policy());
  const change = await world.propose({ "test.sh": GREEN });
  writeFileSync(join(world.dir, "clones"), "not a folder");
  const { seen } = runnerIn(world);
  await seen("fault");
  rmSync(join(world.dir, "clones"));
  await seen("attested");
  expect(await evidenceOn(world, change)).toMatchObject([{ result: "passed", attempt: 1 }]);
});

test("changes land through the queue on the runner's evidence", async () => {
  const world = await createWorld({ ...policy(), landing: "queue" });
  const changes = await Promise.all(["a", "b", "c"].map((name) => world.propose({ "test.sh": GREEN, [name]: name })));
  for (const change of changes) await world.review(change);
  runnerIn(world);
  for (const change of changes) await world.lands(change);
  expect(await evidenceOn(world, { candidate: world.tip() })).toMatchObject([{ result: "passed" }]);
});
