import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { createWorld, finding } from "../support/world.ts";
import { answering, artifactOf, checked, hire, scripted } from "./support.ts";

/** A reviewer that notes its process id for each run, and knows how many `runs` there have been. */
function counted(world, body) {
  const file = join(world.dir, "runs");
  writeFileSync(file, "");
  const command = scripted(`fs.appendFileSync("${file}", process.pid + " ");
    const runs = fs.readFileSync("${file}", "utf8").split(" ").length - 1;\n${body}`);
  return { command, runs: () => readFileSync(file, "utf8").split(" ").slice(0, -1).map(Number) };
}

const HANG = "setTimeout(() => {}, 100_000)";

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test.for([
  ["malformed_output", "failed", "console.log('Looks good to me!')"],
  ["malformed_output", "failed", "answer({ verdict: 'changes_requested' })"],
  ["command_failed", "failed", "answer(); process.exitCode = 3"],
  ["reviewer_unfinished", "failed", "answer({ incomplete: 'Too long to read.' })"],
  ["budget_spent", "aborted", "answer({ cost_usd: 1.5 })"],
])("%s (%s) is incomplete, and is not paid for twice: %s", async ([cause, state, body]) => {
  const world = await createWorld();
  const { command, runs } = counted(world, body);
  const rita = await hire(world, { command, model: "large", budget: { review_usd: 1 } });
  const change = await checked(world);
  const stop_cause = expect.stringMatching(`^${cause}: `);
  expect(await rita.verdict()).toMatchObject({
    verdict: "incomplete",
    execution: { state, stop_cause, model_requested: "large" },
  });
  expect((await world.held(change, "review_incomplete")).reason).toContain(cause);
  expect(runs()).toHaveLength(1);
});

test("a run that passes its time is killed, and what it printed is kept", async () => {
  const world = await createWorld();
  const rita = await hire(world, { command: ["sh", "-c", "echo thinking; sleep 100"], budget: { review_seconds: 1 } });
  await checked(world);
  const verdict = await rita.verdict();
  expect(verdict).toMatchObject({ verdict: "incomplete", execution: { state: "timeout" } });
  expect(await artifactOf(world, verdict, "output.txt")).toBe("thinking\n");
});

test("gate retry has the command run again", async () => {
  const world = await createWorld();
  await hire(world, { command: counted(world, "if (runs > 1) answer()").command });
  const change = await checked(world);
  await world.held(change, "review_incomplete");
  await world.retry(change, "correctness");
  await world.lands(change);
});

test("another reviewer finishes what one could not", async () => {
  const world = await createWorld();
  const rita = await hire(world, { command: ["true"], retry_seconds: 300 });
  const change = await checked(world);
  await rita.verdict();
  await hire(world, { command: answering() }, { as: "remy" });
  await world.lands(change);
  expect(rita.all("claimed")).toHaveLength(1);
});

test("an objection in a malformed answer still holds the change", async () => {
  const world = await createWorld();
  await hire(world, { command: answering({ findings: [{ severity: "dire" }, finding()] }) });
  await world.held(await checked(world), "changes_requested");
});

test("a provider that is away is tried again within one review", async () => {
  const world = await createWorld();
  const { command, runs } = counted(world, "if (runs < 3) process.exit(75); answer()");
  const rita = await hire(world, { command });
  await checked(world);
  expect(await rita.verdict()).toMatchObject({ verdict: "approved" });
  expect(runs()).toHaveLength(3);
});

test("a provider that stays away leaves the review incomplete, and is tried again with the next job", async () => {
  const world = await createWorld();
  const rita = await hire(world, { command: counted(world, "if (runs < 4) process.exit(75); answer()").command });
  const change = await checked(world);
  expect((await rita.verdict()).execution.stop_cause).toMatch(/^provider_unavailable/);
  await world.lands(change);
});

test.for([
  ["reported", { cost_usd: 0.6 }],
  ["unknown, and so counted at the review's limit", {}],
])("the day's budget outlasts a restart, and spends no change's retries: costs %s", async ([, answer]) => {
  const world = await createWorld();
  const settings = { command: answering(answer), budget: { review_usd: 1, day_usd: 2 } };
  const changes = [];
  for (const name of ["a", "b", "c"]) changes.push(await checked(world, { [`${name}/package.json`]: "{}" }));
  const before = await hire(world, settings);
  await before.seen("out_of_budget");
  await before.worker.drain();

  const after = await hire(world, settings);
  await after.seen("out_of_budget");
  await after.worker.stop();
  expect([before.all("reviewed").length, after.all("claimed").length]).toEqual([2, 0]);

  const raised = await hire(world, { ...settings, budget: { review_usd: 1, day_usd: 3 } });
  expect(await raised.seen("reviewed")).toMatchObject({ job: { attempt: 1 }, verdict: { verdict: "approved" } });
});

test("no review starts while too many changes wait for people", async () => {
  const world = await createWorld({ limits: { waiting_for_people: 1 } });
  const rita = await hire(world, { command: answering() });
  const sensitive = await checked(world, { "package.json": "{}" });
  await rita.verdict();
  const next = await checked(world);
  expect(await world.as("remy").claim()).toBeUndefined();
  expect(rita.all("claimed")).toHaveLength(1);
  await world.reject(sensitive);
  await world.lands(next);
});

test.for([
  ["one run", (job) => ["stop", { job_id: job.id }]],
  ["one reviewer", () => ["disable", { identity: "rita" }]],
  ["the fleet", () => ["disable", { role: "reviewer" }]],
])("stopping %s kills the command, and nothing is signed", async ([, order]) => {
  const world = await createWorld();
  const { command, runs } = counted(world, HANG);
  const rita = await hire(world, { command });
  const change = await checked(world);
  const pid = await eventually(() => runs()[0]);
  await world.control(...order((await rita.seen("claimed")).job));
  await rita.seen("cancelled");
  await eventually(() => !isAlive(pid));
  expect((await world.as("maya").detail(change.subject)).verdicts).toEqual([]);
  expect(await world.blockers(change)).toEqual(["review_missing"]);
  expect(runs()).toHaveLength(1);
});

test("a new revision ends the review of the last", async () => {
  const world = await createWorld();
  const { command, runs } = counted(world, `if (runs === 1) ${HANG}; else answer()`);
  await hire(world, { command });
  const first = await checked(world);
  await eventually(() => runs()[0]);
  await world.lands(await checked(world, undefined, { id: first.id }));
});
