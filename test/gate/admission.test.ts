import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { eventually } from "../support/processes.ts";
import { MAIN, numbered } from "../support/repo.ts";
import { createWorld, POLICY, REPOSITORY, refused } from "../support/world.ts";

test("a proposal names the target, a source in its own lane, and the commit at that source's tip", async () => {
  const world = await createWorld();
  const change = world.push();
  await refused(world.submit(change, { target_ref: "refs/heads/stable" }), "target_not_allowed");
  await refused(world.submit(world.push(undefined, { ref: "refs/heads/agents/adam/x" })), "outside_lane");
  await refused(world.submit(change, { source_ref: "refs/heads/agents/ada/../bo/x" }), "malformed_record");
  await refused(world.submit(change, { source_ref: "refs/heads/agents/ada/unpushed" }), "source_moved");
  await refused(world.submit(change, { candidate_commit: world.push().candidate }), "source_moved");
  await world.submit(change);
});

test("the base is the tip, and an ancestor of a candidate that changes something", async () => {
  const world = await createWorld();
  const first = world.tip();
  await refused(world.submit(world.push(undefined, { parents: [] })), "not_descendant");
  await refused(world.submit(world.push({})), "empty_change");
  await refused(world.submit(world.push(), { base_commit: "1".repeat(40) }), "base_stale");
  const landed = await world.ready();
  await world.lands(landed);
  await refused(world.submit(world.push(undefined, { base: first })), "base_stale");
  await refused(world.submit(landed, { request_id: "again" }), "already_promoted");
});

test("a request id stays its builder's, and a closed request stays closed", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await refused(world.submit(world.push(undefined, { by: "bo", id: change.id })), "request_taken");
  await world.withdraw(change);
  await refused(world.submit(change), "request_closed");
  await refused(world.approve(change), "request_closed");
  await world.satisfy(change);
  expect(await world.status(change)).toMatchObject({ state: "withdrawn", promoted_commit: null });
});

test("a new commit is a new revision, to which nothing carries over; a repeat is not", async () => {
  const world = await createWorld();
  const first = await world.ready({ "src/auth/session.ts": "one\n" });
  await world.submit(first);
  expect(await world.status(first)).toMatchObject({ revision: 1, waiting_on: ["approver"] });

  const second = await world.propose({ "src/auth/session.ts": "two\n" }, { id: first.id });

  await refused(world.approve(first), "subject_mismatch");
  expect((await world.status(second)).revision).toBe(2);
  expect(await world.blockers(second)).toEqual(["check_missing", "review_missing", "approval_missing"]);
});

test("a push to the source after approval lands neither commit", async () => {
  const world = await createWorld({}, { settings: { poll_seconds: 0.1 } });
  const change = await world.propose();
  await world.review(change);
  world.remote.commit(change.ref, [change.candidate], { "src/late.ts": "late\n" });
  await world.attest(change.candidate);
  await world.held(change, "source_moved");

  world.remote.git(["update-ref", change.ref, change.candidate]);
  expect(await world.lands(change)).toBe(change.candidate);
});

test("when one of two changes on a base lands, the other is stale at that very moment", async () => {
  const world = await createWorld();
  const other = await world.propose();
  await world.lands(await world.ready());
  expect(await world.blockers(other)).toContain("base_stale");
});

test("a stack waits for the change beneath it, then follows it", async () => {
  const world = await createWorld();
  const lower = await world.propose({ "src/lower.ts": "1\n" });
  const upper = await world.ready({ "src/upper.ts": "2\n" }, { base: lower.candidate, by: "bo" });
  expect((await world.held(upper, "depends_on")).reason).toContain(lower.id);
  await world.satisfy(lower);
  expect(await world.lands(upper)).toBe(upper.candidate);
});

test("a stack whose lower change is withdrawn is stale", async () => {
  const world = await createWorld();
  const lower = await world.propose({ "src/lower.ts": "1\n" });
  const upper = await world.ready({ "src/upper.ts": "2\n" }, { base: lower.candidate });
  await world.withdraw(lower);
  await world.held(upper, "base_stale");
});

describe("scope and limits", () => {
  const builders = { ada: { ...POLICY.builders.ada, paths: ["/src/", "/gen/"] } };

  test("refuse what is too wide, and except takes paths out of the counts only", async () => {
    const world = await createWorld({ builders, limits: { files: 2, lines: 10, except: ["/gen/", "*.md"] } });
    await refused(world.submit(world.push({ "README.md": "x\n" })), "out_of_scope");
    await refused(world.submit(world.push({ "Src/a.ts": "x\n" })), "out_of_scope");
    await refused(world.submit(world.push({ "src/a": "a\n", "src/b": "b\n", "src/c": "c\n" })), "over_budget");
    await refused(world.submit(world.push({ "src/a": numbered(11) })), "over_budget");
    await world.lands(await world.ready({ "src/a": numbered(10), "gen/big": numbered(500) }));
  });

  test("are judged again when the change would land", async () => {
    const world = await createWorld();
    const change = await world.propose({ "README.md": "x\n" });
    world.setPolicy({ builders });
    await world.held(await world.satisfy(change), "out_of_scope");
  });

  test("count only the revisions that follow an objection or a rejection", async () => {
    const world = await createWorld({ limits: { rounds: 1 } });
    const revise = () => world.propose(undefined, { id: "work" });
    await revise();
    await world.object(await revise());
    await revise();
    await world.reject(await revise());
    await refused(revise(), "over_budget");
  });
});

describe("a task", () => {
  const set = (world, fields = {}) =>
    world.post("maya", "task", {
      repository: REPOSITORY,
      task_id: "fix",
      builder: "ada",
      target_ref: MAIN,
      goal: "Fix it.",
      paths: ["/src/"],
      exp: nowInSeconds() + 600,
      ...fields,
    });
  const under = async (world, change, task_id = "fix") => {
    await world.submit(change, { task_id });
    return change;
  };

  test("bounds its builder's paths and size, and adds requirements", async () => {
    const world = await createWorld({
      builders: { ...POLICY.builders, ada: { ...POLICY.builders.ada, tasks: "required" } },
    });
    await set(world, { limits: { lines: 3 }, require: ["maintainers"] });
    await refused(world.propose(), "task_invalid");
    await refused(under(world, world.push(undefined, { by: "bo" })), "task_invalid");
    await refused(under(world, world.push({ "README.md": "x\n" })), "out_of_scope");
    await refused(under(world, world.push({ "src/a": numbered(4) })), "over_budget");
    await world.held(await world.satisfy(await under(world, world.push())), "approval_missing");
  });

  test("stays with its request, whatever a later revision says", async () => {
    const world = await createWorld();
    await set(world);
    await set(world, { task_id: "wider", paths: ["*"] });
    const { id } = await under(world, world.push());
    await refused(world.propose({ "README.md": "x\n" }, { id }), "out_of_scope");
    await refused(under(world, world.push({ "README.md": "x\n" }, { id }), "wider"), "task_invalid");
  });

  test("is used up by requests that were not withdrawn, even when they race", async () => {
    const world = await createWorld();
    await set(world);
    const rivals = await Promise.allSettled(
      [world.push(), world.push(), world.push()].map((change) => under(world, change)),
    );
    const winners = rivals.flatMap(({ value }) => value ?? []);
    expect(winners).toHaveLength(1);
    await world.withdraw(winners[0]);
    await under(world, world.push());
  });

  test("has an id that is never reused, and names only what exists", async () => {
    const world = await createWorld();
    await set(world);
    await refused(set(world, { paths: ["*"] }), "task_invalid");
    await refused(set(world, { task_id: "b", require: ["secruity"] }), "task_invalid");
    await refused(set(world, { task_id: "c", exp: nowInSeconds() - 1 }), "task_invalid");
  });

  test("stops permitting when its signer's key is revoked", async () => {
    const world = await createWorld({ approvals: { maintainers: { approvers: ["maya", "noor"] } } });
    await world.post("noor", "task", {
      repository: REPOSITORY,
      task_id: "fix",
      builder: "ada",
      target_ref: MAIN,
      goal: "x",
      paths: ["*"],
      exp: nowInSeconds() + 600,
    });
    const change = await under(world, world.push());
    world.enrol("noor", {}, { revoked: true });
    await world.held(await world.satisfy(change), "task_invalid");
  });
});

describe("a stack on a change that is landing", () => {
  /** Holds back the reply to the next request that `isChosen` picks, once git has made it. */
  function holdReply(world, isChosen) {
    const held = { entered: false, release: () => {} };
    world.server.beforeReply = (body) => {
      if (held.entered || !isChosen(body)) return undefined;
      held.entered = true;
      return new Promise((resolve) => (held.release = resolve));
    };
    return held;
  }

  test("is admitted though that change lands while the remote is being asked", async () => {
    const world = await createWorld({}, { http: true });
    const lower = await world.propose({ "src/lower.ts": "1\n" });
    const upper = world.push({ "src/upper.ts": "2\n" }, { base: lower.candidate });
    await world.stop("promoter");
    const fetch = holdReply(world, (body) => body.includes(`want ${upper.candidate}`));
    const proposing = world.submit(upper);
    await eventually(() => fetch.entered);
    await world.startPromoter();
    await world.lands(await world.satisfy(lower));
    fetch.release();
    await proposing;
    await world.lands(await world.satisfy(upper));
  });

  test.for([
    ["merge", "promoted"],
    ["squash", "blocked"],
  ])("by %s waits until the promoter has looked at it again, and is then %s", async ([style, state]) => {
    const policy = { landing: "queue", queue: { style }, require: ["correctness"] };
    const world = await createWorld(policy);
    const lower = await world.propose({ "src/lower.ts": "1\n" });
    await world.lands(await world.ready());
    const hooks = join(world.remote.dir, "hooks");
    mkdirSync(hooks, { recursive: true });
    const pause = "touch entered; for i in $(seq 1200); do [ -e released ] && exit 0; sleep 0.05; done";
    writeFileSync(join(hooks, "pre-receive"), `#!/bin/sh\n${pause}\n`, { mode: 0o755 });
    await world.review(lower);
    await eventually(() => existsSync(join(world.remote.dir, "entered")));
    const upper = await world.ready({ "src/upper.ts": "2\n" }, { base: lower.candidate });

    // A promoter that is stopping finishes its landing, and looks at nothing more.
    const stopping = world.stop("promoter");
    writeFileSync(join(world.remote.dir, "released"), "");
    await stopping;
    await world.lands(lower);
    expect(await world.blockers(upper)).toEqual(["depends_on"]);

    await world.startPromoter();
    expect((await world.status(upper, { wait: 60 })).state).toBe(state);
  });
});

test("a wait on a stack goes on while more than a person is missing", async () => {
  const world = await createWorld();
  const lower = await world.propose({ "src/lower.ts": "1\n" });
  const upper = await world.ready({ "src/auth/session.ts": "2\n" }, { base: lower.candidate });
  const waiting = world.status(upper, { wait: 60 });
  await world.satisfy(lower);
  expect((await waiting).waiting_on).toEqual(["approver"]);
});

test.for(["fast-forward", "queue"])(
  "with %s, a base that is stale and no ancestor is called stale",
  async (landing) => {
    const world = await createWorld({ landing });
    const change = world.push(undefined, { base: world.push().candidate, parents: [world.tip()] });
    await refused(world.submit(change), "base_stale");
  },
);
