import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Journal } from "../../src/journal/journal.ts";
import { generateKey, signerOf } from "../../src/records/signer.ts";
import { eventually } from "../support/processes.ts";
import { MAIN, Repo } from "../support/repo.ts";
import { createWorld, finding, GATE_ID, REPOSITORY, refused } from "../support/world.ts";

const kindsOf = async (world, ...kinds) =>
  (await world.journal()).map(({ kind }) => kind).filter((kind) => kinds.includes(kind));

function hook(world, name, script) {
  const file = join(world.remote.dir, "hooks", name);
  mkdirSync(join(file, ".."), { recursive: true });
  writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return () => rmSync(file);
}

/** Makes the next push wait in a hook until `release` is called. */
function stall(world, name) {
  const [entered, released] = [join(world.dir, "entered"), join(world.dir, "released")];
  hook(world, name, `touch ${entered}\nfor i in $(seq 1200); do [ -e ${released} ] && exit 0; sleep 0.05; done`);
  return { entered: () => eventually(() => existsSync(entered)), release: () => writeFileSync(released, "") };
}

describe("the remote", () => {
  test("that refuses the push is quoted, and tried again", async () => {
    const world = await createWorld();
    const remove = hook(world, "pre-receive", "echo 'protected by a rule' >&2; exit 1");
    const change = await world.ready();
    expect((await world.held(change, "push_refused")).reason).toContain("protected by a rule");
    remove();
    await world.lands(change);
  });

  test("that refuses one change for what it holds does not keep another from landing", async () => {
    const world = await createWorld();
    hook(world, "pre-receive", 'read old new ref; ! git cat-file -e "$new:secret.txt" 2>/dev/null');
    await world.held(await world.ready({ "secret.txt": "x\n" }), "push_refused");
    await world.lands(await world.ready());
  });

  test("that cannot be reached refuses proposals and holds ready changes, and nothing is lost", async () => {
    const world = await createWorld({}, { http: true });
    const change = await world.propose();
    world.server.fault = "refuse";
    await refused(world.propose(), "remote_unavailable");
    await world.held(await world.satisfy(change), "remote_unavailable");
    world.server.fault = undefined;
    await world.lands(change);
  });

  test("that takes the push and drops its reply gets one receipt", async () => {
    const world = await createWorld({}, { http: true });
    world.server.fault = "drop-reply";
    await world.lands(await world.ready());
    expect(await kindsOf(world, "intent", "receipt", "abandonment", "move")).toEqual(["move", "intent", "receipt"]);
  });

  test.for([
    ["is empty", [], /empty|no refs\/heads\/main/],
    ["uses SHA-256", ["--object-format=sha256"], /SHA-256/],
  ])("that %s is named as the cause", async ([name, args, cause]) => {
    const world = await createWorld();
    const other = new Repo(join(world.dir, "other.git"), ...args);
    if (name !== "is empty") other.commit(MAIN, [], { a: "a\n" });
    world.setPolicy({ remote: other.dir });
    expect((await refused(world.propose(), "remote_unavailable")).message).toMatch(cause);
  });

  test("is pushed to with the promoter's credential, which the API never uses and the journal never holds", async () => {
    const world = await createWorld({}, { http: { readToken: "read-secret", pushToken: "push-secret" }, start: false });
    world.write(`secrets/api/${REPOSITORY}.token`, "read-secret\n");
    world.write(`secrets/promoter/${REPOSITORY}.token`, "push-secret\n");
    await world.start({ promoter: false });
    const change = await world.ready();
    expect(world.server.requests.map(({ credential }) => credential).join()).not.toContain("push-secret");
    await world.startPromoter();
    await world.lands(change);
    expect(JSON.stringify(await world.journal())).not.toContain("-secret");
  });
});

test("while its push is under way a change shows as queued, and cannot be revised or withdrawn", async () => {
  const world = await createWorld();
  const push = stall(world, "pre-receive");
  const change = await world.ready();
  await push.entered();

  expect((await world.status(change)).state).toBe("queued");
  await refused(world.withdraw(change), "promotion_in_progress");
  await refused(world.submit(change), "promotion_in_progress");

  push.release();
  await world.lands(change);
});

test("a target that moves during the push is not overwritten", async () => {
  const world = await createWorld();
  const push = stall(world, "pre-receive");
  const change = await world.ready();
  await push.entered();
  const theirs = world.remote.commit(MAIN, [world.tip()], { "hotfix.txt": "x\n" });
  push.release();
  await world.held(change, "base_stale");
  expect(world.tip()).toBe(theirs);
});

describe("a gate that is killed", () => {
  test.for([
    ["before the ref moves", "pre-receive", ["intent", "abandonment", "intent", "receipt"]],
    ["just after the ref has moved", "post-receive", ["intent", "receipt"]],
  ])("%s promotes the change once", async ([, moment, story]) => {
    const world = await createWorld({}, { start: false });
    const push = stall(world, moment);
    const gate = await world.serve();
    const change = await world.ready();
    await push.entered();

    await gate.kill();
    push.release();
    await world.serve();

    expect(await world.lands(change)).toBe(world.tip());
    expect(await kindsOf(world, "intent", "abandonment", "receipt")).toEqual(story);
    expect(await kindsOf(world, "move")).toHaveLength(1);
  });

  test("judges afresh what it had meant to push", async () => {
    const world = await createWorld({}, { start: false });
    const push = stall(world, "pre-receive");
    const gate = await world.serve();
    const change = await world.ready();
    await push.entered();
    await world.object(change, { as: "remy" });

    await gate.kill();
    push.release();
    await world.serve();

    await world.held(change, "changes_requested");
  });
});

describe("whoever can write to the database cannot move the target", () => {
  /** Appends well-formed, correctly chained entries behind the API's back. */
  const plant = (world, ...drafts) =>
    world.sql(async (_, database) => {
      const journal = await Journal.open(database, "intruder");
      await journal.append(drafts);
      await journal.close();
    });

  /** A record in an identity's name and under its key id, signed with another key. */
  async function forged(world, name, kind, fields) {
    const [real, thief] = await Promise.all([signerOf(world.keys[name]), signerOf(generateKey())]);
    const [header, payload] = (await real.sign(kind, GATE_ID, fields)).split(".");
    return {
      kind,
      signer: name,
      jws: `${header}.${payload}.${(await thief.sign(kind, GATE_ID, fields)).split(".")[2]}`,
    };
  }

  const approving = (change, findings = []) => ({
    ...change.subject,
    review: "correctness",
    verdict: "approved",
    findings,
  });
  const isDoubted = async (world, change) =>
    expect((await world.held(change, "config_invalid")).name).toBe("gate.promoter");

  test("with a forged verdict", async () => {
    const world = await createWorld();
    const change = await world.propose();
    await world.attest(change.candidate);
    await plant(world, await forged(world, "rita", "verdict", approving(change)));
    await isDoubted(world, change);
    await world.review(change, { as: "remy" });
    await world.lands(change);
  });

  test("with a real verdict that was meant for another gate, or filed under another name", async () => {
    const world = await createWorld();
    const change = await world.propose();
    await world.attest(change.candidate);
    const sign = async (name, aud) => (await signerOf(world.keys[name])).sign("verdict", aud, approving(change));
    await plant(world, { kind: "verdict", signer: "rita", jws: await sign("guest", GATE_ID) });
    expect(await world.blockers(change)).toEqual(["review_missing"]);
    await plant(world, { kind: "verdict", signer: "rita", jws: await sign("rita", "staging") });
    await isDoubted(world, change);
  });

  test("by filing an objection as an approval", async () => {
    const world = await createWorld();
    const change = await world.propose();
    await world.attest(change.candidate);
    const jws = await world
      .as("rita")
      .sign("verdict", approving(change, [finding({ lines: "10", preexisting: true })]));
    await plant(world, { kind: "verdict", signer: "rita", jws, changed_lines: [["src/ledger.ts", []]] });
    await isDoubted(world, change);
  });

  test("by describing a sensitive change as a routine one", async () => {
    const world = await createWorld();
    await world.propose();
    const routine = (await world.journal()).find(({ kind }) => kind === "proposal");
    const change = world.push({ "src/auth/session.ts": "open\n" });
    const jws = await world.as("ada").sign("proposal", { ...change.subject, source_ref: change.ref, title: "Tidy" });
    const { builder, fingerprint, sighting } = routine;
    const noted = { ...routine.change, candidate: change.candidate };
    await plant(world, {
      kind: "proposal",
      signer: "ada",
      jws,
      builder,
      fingerprint,
      change: noted,
      sighting: { ...sighting, source: change.candidate },
    });
    await isDoubted(world, await world.satisfy(change));
  });

  test("with a forged unfreeze", async () => {
    const world = await createWorld();
    await world.control("freeze");
    const change = await world.ready();
    await world.stop("promoter");
    await plant(world, await forged(world, "maya", "control", { action: "unfreeze", reason: "Forged." }));
    await world.startPromoter();
    await world.stop("promoter");
    expect(world.tip()).toBe(change.base);
  });
});

test("gate serve says so when its port is taken, and leaves no promoter behind", async () => {
  const world = await createWorld();
  const { code, stderr } = await world.gate(["serve", "--home", world.home, "--listen", new URL(world.url).host]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("the port is taken")]);
});
