import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

const SHORT_LEASE = { settings: { lease_seconds: 0.2 } };

test("one job goes to exactly one of those who wait for it, and is still theirs after a restart", async () => {
  const world = await createWorld();
  const stop = new AbortController();
  const claims = ["ci", "ci2", "ci", "ci2"].map((name) => world.as(name).claim({ wait: 60, signal: stop.signal }));
  const change = await world.propose();
  expect(await Promise.any(claims)).toMatchObject({
    kind: "check",
    requirement: "unit",
    commit: change.candidate,
    attempt: 1,
  });
  await world.stop();
  expect((await Promise.all(claims)).filter(Boolean)).toHaveLength(1);
  await world.start();
  expect(await world.as("ci2").claim()).toBeUndefined();
});

test("a job is offered again when its lease runs out, or it is handed back", async () => {
  const world = await createWorld({}, SHORT_LEASE);
  await world.propose();
  const first = await world.as("ci").claim();
  const second = await world.as("ci2").claim({ wait: 60 });
  expect([second.commit, second.id === first.id]).toEqual([first.commit, false]);
  expect(await world.as("ci").heartbeat(first)).toMatchObject({ cancelled: true });
  await world.as("ci2").giveBack(second);
  expect(await world.as("ci").claim()).toMatchObject({ commit: first.commit });
});

test("a heartbeat extends the lease, and tells the worker as soon as its work is not wanted", async () => {
  const world = await createWorld({}, { settings: { lease_seconds: 6 } });
  const change = await world.propose();
  const job = await world.as("ci").claim();
  await expect
    .poll(async () => (await world.as("ci").heartbeat(job, { wait: 60 })).expires_at > job.expires_at, {
      timeout: 30_000,
    })
    .toBe(true);
  await world.withdraw(change);
  expect(await world.as("ci").heartbeat(job, { wait: 60 })).toMatchObject({ cancelled: true });
  await world.attest(job.commit);
});

test("a worker that runs commands is not given a check that has none", async () => {
  const world = await createWorld();
  await world.propose();
  expect(await world.as("ci").claim({ runnable: true })).toBeUndefined();
  world.setPolicy({ checks: { unit: { runners: ["ci"], run: "npm test" } } });
  expect(await world.as("ci2").claim({ runnable: true })).toBeUndefined();
  expect((await world.as("ci").claim({ runnable: true })).check.run).toBe("npm test");
});

test("a review is offered after the checks pass, to as many as it needs, among those who could count", async () => {
  const world = await createWorld({
    reviews: { correctness: { reviewers: ["rita", "remy", "guest"], other_family: true } },
  });
  world.enrol("guest", { family: "alpha" });
  const change = await world.propose();
  expect(await world.as("rita").claim()).toBeUndefined();
  await world.attest(change.candidate);
  expect(await world.as("guest").claim()).toBeUndefined();
  expect(await world.as("rita").claim()).toMatchObject({ kind: "review", ...change.subject });
  expect(await world.as("remy").claim()).toBeUndefined();
  await world.object(change);
  expect([await world.as("rita").claim(), await world.as("remy").claim()]).toEqual([undefined, undefined]);
});

test("a review whose jobs keep expiring fails after the retries", async () => {
  const world = await createWorld({ limits: { retries: 1 } }, SHORT_LEASE);
  const change = await world.propose();
  await world.attest(change.candidate);
  for (const attempt of [1, 2]) expect(await world.as("rita").claim({ wait: 60 })).toMatchObject({ attempt });
  await world.held(change, "review_incomplete");
  expect(await world.as("remy").claim()).toBeUndefined();
});

test("no review starts for a round that changed nothing, and the objector is asked about one that did", async () => {
  const world = await createWorld();
  const files = { "src/ledger.ts": "doubtful\n" };
  const first = await world.propose(files);
  const { id } = first;
  await world.object(first);
  await world.attest((await world.propose(files, { id })).candidate);
  expect(await world.as("rita").claim()).toBeUndefined();

  const tested = await world.propose({ ...files, "test/new.test.ts": "x\n" }, { id });
  await world.attest(tested.candidate);
  await world.review(tested, { as: "remy" });
  expect(await world.as("rita").claim()).toMatchObject({ commit: tested.candidate });
});

test("no review starts while too many changes wait for people", async () => {
  const world = await createWorld({ limits: { waiting_for_people: 1 } });
  const sensitive = await world.ready({ "src/auth/session.ts": "x\n" });
  await world.attest((await world.propose()).candidate);
  expect(await world.as("rita").claim()).toBeUndefined();
  await world.withdraw(sensitive);
  expect(await world.as("rita").claim()).toBeDefined();
});

test("a review that an operator stops is cancelled, and not offered to that reviewer again", async () => {
  const world = await createWorld();
  await world.attest((await world.propose()).candidate);
  const job = await world.as("rita").claim();
  await world.control("stop", { job_id: job.id });
  expect(await world.as("rita").heartbeat(job)).toMatchObject({ cancelled: true });
  expect([await world.as("rita").claim(), (await world.as("remy").claim()).commit]).toEqual([undefined, job.commit]);
});

test("a job whose reply was lost is handed back by the id that its claim chose, and costs no retry", async () => {
  const world = await createWorld({ limits: { retries: 0 } });
  await world.attest((await world.propose()).candidate);
  const id = randomUUID();
  const claimAs = (name) => world.as(name).json({ method: "POST", path: "/v1/jobs/claim", query: { id } });
  await claimAs("rita");
  await world.as("rita").giveBack({ id });
  expect(await claimAs("remy")).toMatchObject({ id, attempt: 1 });
  await world.propose();
  expect((await claimAs("ci")).id).not.toBe(id);
});
