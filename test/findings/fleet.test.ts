import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { fetchFleet } from "../../src/client/findings.ts";
import { fleet } from "../../src/views/fleet.ts";
import { numbered } from "../support/repo.ts";
import { createWorld, finding, refused } from "../support/world.ts";

const fleetOf = async (world, { as = "maya", ...query } = {}) => fleet.parse(await fetchFleet(world.as(as), query));
const named = ({ reviewers }) => Object.fromEntries(reviewers.map((figures) => [figures.name, figures]));
const ran = (fields) => ({ execution: { state: "completed", model_observed: "large-2", ...fields } });

test("each reviewer's figures say what it cost, what only it found, and what it alone stopped", async () => {
  const world = await createWorld({
    reviews: { correctness: { reviewers: ["rita", "remy", "guest"], count: 2 } },
  });
  const buggy = await world.propose({ "src/ledger.ts": numbered(30, { 10: "twice" }) });
  const nit = finding({ severity: "low", lines: "20", claim: "The name misleads." });
  await world.attest(buggy.candidate);
  await world.object(buggy, {
    findings: [finding({ lines: "10" }), nit],
    ...ran({ cost_usd: 0.5, duration_ms: 4000 }),
  });
  await world.review(buggy, {
    as: "remy",
    verdict: "incomplete",
    execution: { state: "timeout", stop_cause: "timeout: 900 s" },
  });
  await world.review(buggy, { as: "remy", findings: [nit] });
  const mended = await world.propose({ "src/ledger.ts": numbered(30, { 10: "once" }) }, { id: buggy.id });
  await world.attest(mended.candidate);
  await world.review(mended, ran({ cost_usd: 0.25, duration_ms: 2000 }));
  await world.review(mended, { as: "remy" });
  await world.lands(mended);

  const failing = await world.propose({ "src/new.ts": "x\n" });
  await world.attest(failing.candidate, { result: "failed" });
  await world.waive(failing, await world.object(failing, { findings: [finding({ path: "src/new.ts" })] }));
  await world.object(failing, { as: "remy", findings: [finding({ path: "src/new.ts", claim: "No test." })] });

  const { rita, remy, guest } = named(await fleetOf(world));
  expect(rita).toEqual({
    name: "rita",
    in_policy: true,
    silent: false,
    attempts: 3,
    completed: 3,
    completion_rate: 1,
    stop_causes: [],
    latency_ms: { median: 2000, p95: 4000 },
    cost_usd: 0.75,
    cost_unknown: 1,
    models: ["large-2"],
    findings: { raised: 3, fixed: 2, waived: 1 },
    only_its: { raised: 2, fixed: 1, waived: 1 },
    would_have_landed: [{ repository: "books", request_id: buggy.id, revision: 1, needs_person: false }],
  });
  expect(remy).toMatchObject({
    completion_rate: 0.75,
    stop_causes: [{ cause: "timeout", count: 1 }],
    latency_ms: null,
    cost_usd: null,
    would_have_landed: [],
  });
  expect(guest).toMatchObject({ silent: true, completion_rate: null });
  expect(
    (await world.gate(["fleet"], { as: "maya" })).stdout.replace(/since \S+/, "since THEN"),
  ).toMatchInlineSnapshot(`
    "3 reviewers on 2 requests since THEN

    guest
      In the policy, but silent

    remy
      completed                     3 of 4 (75%); 1 timeout
      latency                       unknown
      cost                          unknown
      models                        unknown
      findings                      2 (1 fixed, 0 waived)
      raised by it alone            1 (0 fixed, 0 waived)
      would have landed without it  nothing

    rita
      completed                     3 of 3 (100%)
      latency                       median 2.0 s, p95 4.0 s
      cost                          $0.75, and unknown for 1 attempt
      models                        large-2
      findings                      3 (2 fixed, 1 waived)
      raised by it alone            2 (1 fixed, 1 waived)
      would have landed without it  books change-1 revision 1
    "
  `);

  await sleep(20);
  const recent = await fleetOf(world, { seconds: 0.01 });
  expect(recent.requests).toBe(1);
  expect(named(recent).rita).toMatchObject({
    attempts: 0,
    silent: true,
    findings: { raised: 0 },
    would_have_landed: [],
  });
});

test("the figures are for operators and approvers, and tell a person who owes a review nothing of it", async () => {
  const world = await createWorld({ reviews: { correctness: { reviewers: ["rita", "maya"], count: 2 } } });
  world.enrol("maya", { roles: ["operator", "reviewer"] });
  const change = await world.propose();
  const before = await fleetOf(world);
  await world.object(change, ran({ cost_usd: 1 }));
  expect({ ...(await fleetOf(world)), since: before.since }).toEqual(before);
  expect(before.withheld).toBe(1);
  expect(named(await fleetOf(world, { as: "noor" })).rita.findings.raised).toBe(1);
  for (const as of ["rita", "ada", "ci"]) await refused(fleetOf(world, { as }), "not_permitted");
});

test("a review with no reported time is timed from its claim, and a sensitive catch would still have met a person", async () => {
  const world = await createWorld();
  const change = await world.propose({ "src/auth/session.ts": "open\n" });
  await world.attest(change.candidate);
  await world.as("rita").claim();
  await world.object(change, { findings: [finding({ path: "src/auth/session.ts" })] });
  const [claim, verdict] = (await world.journal()).filter(({ kind }) => kind === "lease" || kind === "verdict");
  expect(named(await fleetOf(world)).rita).toMatchObject({
    latency_ms: { median: Date.parse(verdict.at) - Date.parse(claim.at) },
    would_have_landed: [{ request_id: change.id, needs_person: true }],
  });
});
