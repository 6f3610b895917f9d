import { expect, test } from "vitest";
import { startApi } from "../../src/api/start.ts";
import { Home } from "../../src/home/home.ts";
import { createGitHubWorld, refusal } from "../support/github.ts";
import { eventually } from "../support/processes.ts";
import { enrolRelay, passQueue, RELAYING, relayed, sendWebhook } from "../support/pull-requests.ts";
import { MAIN, numbered } from "../support/repo.ts";
import { finding } from "../support/world.ts";

const SQUASH = { landing: "queue", queue: { style: "squash" } };
const TWO_REVIEWERS = { reviews: { correctness: { reviewers: ["rita", "remy"], count: 2 } } };

async function setUp(policy = {}, options = {}) {
  const world = await createGitHubWorld(policy, { settings: { poll_seconds: 1 }, ...options });
  const { github } = world;
  const shown = ({ candidate }, title) =>
    eventually(
      () => github.checkRuns.findLast((run) => run.head_sha === candidate && run.output.title.startsWith(title)),
      () => `no check run says ${title}: ${JSON.stringify(github.checkRuns)}`,
    );
  /** An agent's proposal, with a pull request for its branch. */
  async function proposeWithPull(options) {
    const change = await world.propose(undefined, options);
    return { ...change, pull: github.open("ada", change.ref.replace("refs/heads/", "")) };
  }
  /** Waits until the publisher has been through everything that happened before the call. */
  const caughtUp = async () => shown(await world.propose(), "Waiting");
  return { world, github, shown, proposeWithPull, caughtUp };
}

/** A change whose base is still the tip is fast-forwarded, not squashed. Returns a base that is not. */
function staleBaseIn(world) {
  const base = world.tip();
  world.remote.commit(MAIN, [base], { "ahead.txt": "ahead\n" });
  return base;
}

test("the costliest way to land, with each step published before the next, takes at most 10 calls", async () => {
  const { world, github, shown } = await setUp(
    { ...RELAYING, ...SQUASH, ...TWO_REVIEWERS },
    { settings: { poll_seconds: 3600 }, start: false },
  );
  enrolRelay(world);
  const base = staleBaseIn(world);
  await world.start();
  await eventually(() => github.callsTo("pulls/list").length === 1);
  const before = github.calls.length;

  const head = github.push(
    "noor",
    "login",
    { "src/auth/session.ts": numbered(10, { 4: "changed" }) },
    { parents: [base] },
  );
  const pull = github.open("noor", "login");
  await sendWebhook(world);
  const change = await relayed(world, "pr-1", head);
  await shown(change, "Waiting for unit, correctness, maintainers.");
  await world.attest(head);
  await world.review(change, { findings: [finding({ severity: "low", path: "src/auth/session.ts", lines: "4" })] });
  await world.review(change, { as: "remy" });
  await shown(change, "Waiting for maintainers. Passed: unit, correctness.");
  await world.approve(change);
  await shown(change, "On its way.");
  await passQueue(world);
  const commit = await world.lands(change);
  await eventually(() => pull.state === "closed");
  await sendWebhook(world);
  await eventually(() => github.callsTo("pulls/list").length === 3);

  expect(github.checkRuns).toMatchObject([{ status: "completed", conclusion: "success" }]);
  expect(github.reviews).toMatchObject([{ event: "COMMENT", commit_id: head, comments: [{ line: 4 }] }]);
  expect(github.comments).toMatchObject([{ body: expect.stringContaining(commit) }]);
  // A token is minted once for many changes.
  const calls = github.calls.slice(before).filter(({ id }) => !id.startsWith("apps/"));
  expect(calls.length, calls.map(({ id }) => id).join()).toBeLessThanOrEqual(10);
  await eventually(
    async () => (await world.sql((db) => db("memos").whereLike("topic", "outbox requests%"))).length === 0,
  );
});

test("nothing gives a verdict away until every reviewer has answered", async () => {
  const { world, github, shown, proposeWithPull, caughtUp } = await setUp({
    ...TWO_REVIEWERS,
    forge: { file_preexisting: true },
  });
  const change = await proposeWithPull();
  await shown(change, "Waiting");
  const old = finding({ severity: "low", path: "README.md", claim: "It is stale.", preexisting: true });
  await world.object(change, { findings: [finding({ lines: "10" }), old] });
  await caughtUp();
  expect([github.callsTo("checks/update"), github.reviews, github.issues]).toEqual([[], [], []]);

  await world.attest(change.candidate, { result: "failed", failed_tests: ["books once"] });
  const run = await shown(change, "Blocked by unit (check_failed).");
  expect(run.output.summary).toContain("`books once`");
  expect(JSON.stringify(run)).not.toMatch(/rita|booked twice|changes_requested/);

  await world.review(change, { as: "remy" });
  await shown(change, "Blocked by unit (check_failed), correctness (changes_requested).");
  await eventually(() => github.issues.length > 0);
  expect(github.reviews).toMatchObject([
    { body: expect.stringContaining("It is stale."), comments: [{ path: "src/ledger.ts", line: 10 }] },
  ]);

  const another = await world.propose();
  for (const as of ["rita", "remy"]) await world.review(another, { as, findings: [{ ...old, claim: "it is STALE" }] });
  await caughtUp();
  expect(github.issues).toMatchObject([{ title: "Found in review (low): It is stale" }]);
});

test("a reviewer that is disabled for a while comes back still blind", async () => {
  const { world, github, proposeWithPull, caughtUp } = await setUp(TWO_REVIEWERS);
  await world.object(await proposeWithPull());
  await world.control("disable", { role: "reviewer" });
  await caughtUp();
  expect(JSON.stringify([github.checkRuns, github.reviews])).not.toMatch(/rita|changes_requested/);
});

test("a review is not posted once the pull request has another head", async () => {
  const { world, github, shown, proposeWithPull, caughtUp } = await setUp(
    {},
    { settings: { poll_seconds: 3600 }, start: false },
  );
  await world.start();
  const change = await proposeWithPull();
  await world.stop("api");
  await world.start({ promoter: false });
  await shown(change, "Waiting");
  await eventually(() => github.callsTo("pulls/list").length === 2);

  github.push("ada", change.pull.head.ref, { "late.txt": "late\n" }, { parents: [change.candidate] });
  await world.object(change);
  await shown(change, "Blocked");
  await caughtUp();
  expect(github.reviews).toEqual([]);
});

test("lost replies and a restart post nothing twice", async () => {
  const { world, github, shown, proposeWithPull } = await setUp({ ...SQUASH, forge: { file_preexisting: true } });
  const writes = [
    "checks/create",
    "checks/update",
    "pulls/create-review",
    "issues/create",
    "issues/create-comment",
    "pulls/update",
  ];
  for (const id of writes) github.failNext(id, "drop-reply");
  const change = await proposeWithPull({ base: staleBaseIn(world) });
  await world.attest(change.candidate);
  await world.review(change, { findings: [finding({ severity: "low", path: "README.md", preexisting: true })] });

  await eventually(() => github.reviews.length > 0);
  await world.stop("api");
  await world.start({ promoter: false });
  await eventually(() => github.issues.length > 0);
  await passQueue(world);
  await shown(change, "Landed");
  await eventually(
    async () => (await world.sql((db) => db("memos").whereLike("topic", "outbox requests%"))).length === 0,
  );

  expect(
    [github.checkRuns, github.reviews, github.issues, github.comments, github.callsTo("pulls/update")].map(
      ({ length }) => length,
    ),
  ).toEqual([1, 1, 1, 1, 1]);
  expect(change.pull.state).toBe("closed");
});

test("a change lands while the publisher is refused, and is published once the limit lifts", async () => {
  const { world, github, shown } = await setUp();
  github.failNext("checks/create", refusal(403, "You have exceeded a secondary rate limit", { "retry-after": 3600 }));
  const change = await world.propose();
  await eventually(() => github.callsTo("checks/create").length > 0);

  await world.lands(await world.satisfy(change));
  expect(github.calls.filter(({ id }) => id.startsWith("checks/"))).toHaveLength(1);

  await world.stop("api");
  await world.start({ promoter: false });
  expect(await shown(change, "Landed")).toMatchObject({ conclusion: "success" });
});

test("findings that the forge will not place go in the body, and an unblocked change gets a new run", async () => {
  const { world, github, shown, proposeWithPull } = await setUp();
  github.failNext("pulls/create-review", refusal(422, "Line could not be resolved"));
  const change = await proposeWithPull();
  const objection = await world.object(change, { findings: [finding({ lines: "10" })] });

  await eventually(() => github.reviews.length > 0);
  expect(github.reviews[0].body).toContain("A refund is booked twice.");
  expect(await shown(change, "Blocked")).toMatchObject({ conclusion: "failure" });
  await world.waive(change, objection);
  expect(await shown(change, "Waiting for unit")).toMatchObject({ status: "in_progress" });
});

test("with a token in place of an App, the checklist is a status, and is not repeated after a lost reply", async () => {
  const { world, github } = await setUp({ forge: { apps: { read: 1, push: 2 } } }, { start: false });
  world.write("secrets/api/publish/books.token", github.addToken("gate-publish", { statuses: "write" }));
  github.failNext("repos/create-commit-status", "drop-reply");
  await world.start();
  const change = await world.propose();
  await eventually(() => github.callsTo("repos/get-combined-status-for-ref").length > 0);

  await world.withdraw(change);
  await eventually(() => github.statuses.at(-1).state === "error");
  expect(github.statuses.map(({ description }) => description)).toEqual([
    "Waiting for unit, correctness.",
    "Withdrawn.",
  ]);
});

test("of two replicas one publishes, and the other carries on from its outbox", async () => {
  const { world, github, shown } = await setUp();
  const replica = await startApi(new Home(world.home), { listen: "127.0.0.1:0" });
  try {
    const change = await world.propose();
    await shown(change, "Waiting");
    await world.stop("api");
    await world.start({ promoter: false });

    await world.lands(await world.satisfy(change));
    await shown(change, "Landed");
    expect(github.checkRuns).toHaveLength(1);
  } finally {
    await replica.stop();
  }
});

test("a check run that can no longer be changed is replaced", async () => {
  const { world, github, shown } = await setUp();
  const change = await world.propose();
  await shown(change, "Waiting");
  await eventually(async () => JSON.stringify(await world.sql((db) => db("memos"))).includes("stage"));
  github.checkRuns.length = 0;

  await world.lands(await world.satisfy(change));
  expect(await shown(change, "Landed")).toMatchObject({ conclusion: "success" });
});
