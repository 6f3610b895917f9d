import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Home } from "../../src/home/home.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { numbered } from "../support/repo.ts";
import { createWorld, finding, POLICY, REPOSITORY, refused } from "../support/world.ts";

const DOUBTFUL = { "src/ledger.ts": numbered(30, { 10: "doubtful" }) };
const reviews = (rule) => ({ reviews: { correctness: { reviewers: ["rita", "remy", "guest"], ...rule } } });

test("a count is of those who did approve, not of those who may", async () => {
  const world = await createWorld(reviews({ count: 2 }));
  const change = await world.ready();
  await world.review(change);
  expect((await world.held(change, "review_missing")).reason).toMatch(/^1 of 2/);
  await world.review(change, { as: "remy" });
  await world.lands(change);
});

test("an unfinished review approves nothing, and after the retries it fails until someone asks again", async () => {
  const world = await createWorld({ limits: { retries: 1 } });
  const change = await world.propose();
  await world.attest(change.candidate);
  await world.review(change, { verdict: "incomplete", findings: [finding({ severity: "low" })] });
  expect(await world.blockers(change)).toEqual(["review_missing"]);
  await world.review(change, { execution: { state: "timeout", stop_cause: "ran out of time" } });
  expect((await world.held(change, "review_incomplete")).reason).toContain("ran out of time");
  await world.retry(change, "correctness");
  expect(await world.blockers(change)).toEqual(["review_missing"]);
});

test("a reviewer that leaves the policy, its key or its pinned model no longer counts", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await world.review(change, { execution: { state: "completed", model_observed: "small" } });
  const isCounted = async () => !(await world.blockers(change)).includes("review_missing");
  expect(await isCounted()).toBe(true);

  world.setPolicy(reviews({ reviewers: ["remy"] }));
  expect(await isCounted()).toBe(false);
  world.setPolicy();
  for (const identity of [{ models: ["large"] }, { keys: [] }, { roles: ["runner"] }, { kind: "robot" }]) {
    world.enrol("rita", identity);
    expect(await isCounted()).toBe(false);
  }
  world.enrol("rita", { models: ["small"] });
  expect(await isCounted()).toBe(true);
});

test("other_family needs both families declared, and different", async () => {
  const world = await createWorld(reviews({ other_family: true }));
  const change = await world.propose();
  await world.review(change);
  for (const [reviewer, builder, counts] of [
    ["beta", "alpha", true],
    ["Alpha", "alpha", false],
    [undefined, "alpha", false],
    ["beta", undefined, false],
  ]) {
    world.enrol("rita", { family: reviewer });
    world.enrol("ada", { family: builder });
    expect((await world.blockers(change)).includes("review_missing")).toBe(!counts);
  }
});

test("an author never judges the change, under its own request or another's", async () => {
  const world = await createWorld({
    ...reviews({ reviewers: ["rita", "noor"] }),
    checks: { unit: { runners: ["ci", "noor"] } },
  });
  world.enrol("noor", { roles: ["builder", "reviewer", "runner", "approver"] });
  const own = await world.propose(DOUBTFUL, { by: "noor" });
  const copy = await world.propose(DOUBTFUL, { by: "bo" });
  for (const change of [own, copy]) {
    await refused(world.review(change, { as: "noor" }), "self_review");
    await refused(world.approve(change, { as: "noor" }), "self_review");
    await refused(world.attest(change.candidate, { as: "noor" }), "self_review");
  }
});

describe("a finding", () => {
  test.for([
    ["that is high, in a verdict that says approved", { lines: "10" }, true],
    ["that is medium", { severity: "medium" }, false],
    ["that is old, and off the changed lines", { lines: "20-22", preexisting: true }, false],
    ["that is old, but on a changed line", { lines: "8-10", preexisting: true }, true],
    ["that is old, with no lines, in a changed file", { preexisting: true }, true],
    [
      "that is old, in a changed file spelt another way",
      { path: "./src/ledger.ts", lines: "10", preexisting: true },
      true,
    ],
    ["that is old, in another file", { path: "README.md", preexisting: true }, false],
    ["that is new, in another file", { path: "README.md" }, true],
  ])("%s", async ([, fields, blocks]) => {
    const world = await createWorld();
    const change = await world.propose();
    await world.review(change, { findings: [finding(fields)] });
    await world.attest(change.candidate);
    await (blocks ? world.held(change, "changes_requested") : world.lands(change));
  });
});

describe("an objection", () => {
  test("follows its file to another request, and outlives the first request and its own key", async () => {
    const world = await createWorld();
    const first = await world.propose(DOUBTFUL);
    await world.withdraw(first);
    await world.object(first, { as: "remy" });
    world.enrol("remy", { keys: [] });
    const again = await world.ready({ ...DOUBTFUL, "src/other.ts": "x\n" }, { by: "bo" });
    expect((await world.held(again, "changes_requested")).reason).toContain("A refund is booked twice.");
    await world.lands(
      await world.ready({ "src/ledger.ts": numbered(30, { 10: "mended" }) }, { id: again.id, by: "bo" }),
    );
  });

  test("to a deletion follows the deletion", async () => {
    const world = await createWorld();
    await world.object(await world.propose({ "src/ledger.ts": null }));
    await world.held(await world.ready({ "src/ledger.ts": null, "a.txt": "a\n" }), "changes_requested");
    await world.lands(await world.ready({ "README.md": null }));
  });

  test("about a path outside the change stands while all of that change is still proposed", async () => {
    const world = await createWorld();
    const files = { "src/a.ts": "a\n", "src/b.ts": "b\n" };
    await world.object(await world.propose(files), { findings: [finding({ path: "src/caller.ts" })] });
    await world.held(await world.ready({ ...files, "src/c.ts": "c\n" }), "changes_requested");
    await world.lands(await world.ready({ ...files, "src/b.ts": "mended\n" }));
  });

  test("blocks though its review is not required", async () => {
    const world = await createWorld({ reviews: { ...POLICY.reviews, style: { reviewers: ["remy"] } } });
    const change = await world.propose();
    await world.object(change, { as: "remy", review: "style" });
    expect((await world.held(await world.satisfy(change), "changes_requested")).name).toBe("gate.objections");
  });

  test("is not lifted by asking again, only by its own reviewer on a different change", async () => {
    const world = await createWorld();
    const first = await world.propose(DOUBTFUL);
    const resolves = [await world.object(first)];
    const same = await world.ready(DOUBTFUL, { id: first.id });
    await world.review(same, { resolves });
    await world.held(same, "changes_requested");

    const tested = await world.ready({ ...DOUBTFUL, "test/refund.test.ts": "x\n" }, { id: first.id });
    await world.review(tested, { as: "remy", resolves });
    await world.held(tested, "changes_requested");
    await world.review(tested, { resolves });
    await world.lands(tested);
  });

  test("is waived for one subject, and the verdict then counts as if it had no findings", async () => {
    const world = await createWorld();
    const first = await world.propose(DOUBTFUL);
    const objection = await world.object(first);
    await refused(world.waive(first, "0".repeat(64)), "not_found");
    await world.waive(first, objection);
    expect(await world.blockers(first)).toEqual(["check_missing"]);
    await world.held(await world.ready(DOUBTFUL, { id: first.id }), "changes_requested");
  });
});

test("a reviewer sees no one else's verdict, by any read, until it has finished its own", async () => {
  const world = await createWorld(reviews({ count: 2 }));
  const change = await world.propose();
  await world.object(change);
  const remy = world.as("remy");
  const reads = () =>
    Promise.all([
      remy.status(change.subject),
      remy.detail(change.subject),
      remy.list(),
      remy.list({ state: "blocked" }),
      remy.queue(REPOSITORY),
    ]);
  const leak = /booked twice|changes_requested|blocked/;

  expect(JSON.stringify(await reads())).not.toMatch(leak);
  await world.review(change, { as: "remy", verdict: "incomplete" });
  expect(JSON.stringify(await reads())).not.toMatch(leak);
  await world.review(change, { as: "remy" });
  expect(JSON.stringify(await reads())).toMatch(/booked twice/);
});

test("a review that no one will be offered again says to retry it, not to wait", async () => {
  const world = await createWorld({ reviews: { correctness: { reviewers: ["rita"] } } });
  world.enrol("rita", { models: ["large"] });
  const change = await world.ready();
  expect(await world.as("rita").claim()).toBeUndefined();
  expect((await world.held(change, "review_missing")).remedy).toContain(`gate retry ${change.id} correctness`);
  await world.retry(change, "correctness");
  expect(await world.as("rita").claim()).toMatchObject({ commit: change.candidate });
});

test("a late objection is taken though its revision's commits are gone", async () => {
  const world = await createWorld();
  const files = { "src/ledger.ts": "doubtful\n" };
  const first = await world.propose(files);
  await world.withdraw(first);
  world.remote.git(["update-ref", "-d", first.ref]);
  await world.stop("api");
  rmSync(join(world.home, "data", "api"), { recursive: true });
  await world.start({ promoter: false });
  await world.review(first, { findings: [finding({ lines: "1", preexisting: true })] });
  await world.held(await world.propose(files), "changes_requested");
});

test("a change that its builder proposes again disturbs no other request, and keeps all of its authors", async () => {
  const world = await createWorld();
  const first = await world.propose({ "src/auth/session.ts": "open\n" });
  const copyOf = (id, change) => ({ ...change, id, subject: { ...change.subject, request_id: id } });
  const ledger = await openLedger({ home: new Home(world.home), side: "api" });
  onTestFinished(ledger.close);
  const file = await ledger.board.find(first.subject);

  await world.submit(copyOf("again", first));
  await ledger.journal.catchUp();
  expect(file.reading.isCurrent()).toBe(true);

  await world.propose({ "src/auth/session.ts": "open\n" }, { by: "noor" });
  await refused(world.approve(copyOf("again", first), { as: "noor" }), "self_review");
});
