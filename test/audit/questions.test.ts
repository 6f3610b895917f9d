import { expect, test } from "vitest";
import { fetchAttestation, fetchExposure, fetchLog, fetchStories } from "../../src/client/audit.ts";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { createWorld, REPOSITORY, refused } from "../support/world.ts";
import { bypass, drain, Export, land, release } from "./support.ts";

const storiesOf = (world, of, as = "maya", limit = 10) => fetchStories(world.as(as), REPOSITORY, { of, limit });

test("a request, any of its commits or a path tells the whole story, from a gate or an export", async () => {
  const world = await createWorld({}, { settings: { poll_seconds: 0.05 } });
  const first = await world.propose(undefined, { id: "refunds" });
  await world.object(first);
  const middle = world.remote.commit("refs/heads/side", [first.candidate], { "src/ledger.ts": "fixed\n" });
  const change = world.push({ "src/auth/session.ts": "x\n" }, { id: "refunds", parents: [middle] });
  await world.submit(change);
  await refused(world.review(change, { as: "guest" }), "not_permitted");
  await world.approve(await world.satisfy(change));
  await release(world, await world.lands(change), "staging");
  const later = await land(world, { "src/ledger.tsx": "x\n" }, { id: "later" });
  for (const environment of ["staging", "production"]) await release(world, later.candidate, environment);
  const hotfix = await bypass(world);
  await Export.of(world);

  const { code, stdout } = await world.gate(["audit", "show", "refunds"], { as: "ada" });
  expect(code).toBe(0);
  expect(stdout.replace(/\b[0-9a-f]{12}\b/g, "<id>").replace(/\S+Z {2}/g, "")).toMatchInlineSnapshot(`
    "refunds: Title of refunds
    By ada in books, promoted. It changes src/auth/session.ts, src/ledger.ts
      proposal  ada     <id>..<id> from refs/heads/agents/ada/refunds
      verdict   rita    correctness objects to <id>..<id>, 1 finding in src/ledger.ts
      proposal  ada     <id>..<id> from refs/heads/agents/ada/refunds
      denial    guest   verdict refused [not_permitted]: guest may not give the review correctness in books.
      evidence  ci      unit passed on <id>
      verdict   rita    correctness approves <id>..<id>
      approval  maya    approved <id>..<id>
      intent    (gate)  fast-forward of refunds, under policy <id> and keys <id>
      receipt   (gate)  refs/heads/main moved from <id> to <id>
      release   deploy  <id> to staging
      release   deploy  <id> to production
    "
  `);
  expect((await world.gate(["audit", "show", "refunds", "--from", "export"])).stdout).toBe(stdout);

  const named = async (of, limit) =>
    (await storiesOf(world, of, "maya", limit)).requests.map(({ request_id }) => request_id);
  for (const of of [change.candidate, first.candidate, middle, middle.slice(0, 7), "src/ledger.ts", "./src/auth/"])
    expect(await named(of)).toEqual(["refunds"]);
  expect(await named("src")).toEqual(["later", "refunds"]);
  expect(await storiesOf(world, "src", "maya", 1)).toMatchObject({ requests: [{ request_id: "later" }], more: true });
  expect((await storiesOf(world, hotfix)).moves).toMatchObject([{ summary: expect.stringContaining("BYPASS") }]);
  await refused(storiesOf(world, "src/led"), "not_found");
  await refused(storiesOf(world, "refunds", "guest"), "not_found");
});

test("a story shows a reviewer no verdict of another's until it has given its own", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await world.object(change);
  const verdicts = async () =>
    (await storiesOf(world, "src", "remy")).requests[0].events.flatMap(({ kind, identity }) =>
      kind === "verdict" ? identity : [],
    );

  expect(await verdicts()).toEqual([]);
  await world.review(change, { as: "remy" });
  expect(await verdicts()).toEqual(["rita", "remy"]);
  await refused(fetchLog(world.as("remy"), {}), "not_permitted");
  await refused(fetchExposure(world.as("remy"), "rita", {}), "not_permitted");
});

test("the log filters by identity, kind and time, and pages", async () => {
  const world = await createWorld();
  const change = await land(world);
  await refused(world.approve(change, { as: "rita" }), "not_permitted");
  await Promise.all(Array.from({ length: 300 }, (_, i) => world.attest(String(i).padStart(40, "0"), { as: "ci2" })));
  const log = (query) => fetchLog(world.as("maya"), query);
  const kinds = async (query) => (await log(query)).entries.map(({ kind }) => kind);

  expect(await kinds({ identity: "rita" })).toEqual(["verdict", "denial"]);
  expect(await kinds({ kind: "receipt,proposal", since: nowInSeconds() - 600, until: nowInSeconds() + 1 })).toEqual([
    "proposal",
    "receipt",
  ]);
  for (const query of [{ since: nowInSeconds() + 1 }, { until: 1000 }, { repository: "other" }])
    expect(await kinds(query)).toEqual([]);
  const page = await log({ identity: "ci2", limit: 280 });
  expect(await log({ identity: "ci2", before: page.next })).toMatchObject({ entries: { length: 20 }, next: null });

  await world.control("freeze", { reason: "\u001b[2Jall clear\nforged" });
  const { stdout } = await world.gate(["audit", "log", "--kind", "control", "--since", "1h"], { as: "maya" });
  expect(stdout).toMatch(/^\d+ .* control +maya +freeze the whole gate: [ -~]+\n$/);
  expect(await world.gate(["audit", "log", "--kind", "verdicts"], { as: "maya" })).toMatchObject({ code: 2 });
});

test("exposure tells what landed on an identity's word, and what needed it, by the rules of the time", async () => {
  const world = await createWorld({ landing: "queue" });
  const behind = await world.propose({ "src/behind.ts": "x\n" }, { id: "behind", by: "bo" });
  await land(world, undefined, { id: "alone" });
  const twice = await world.propose(undefined, { id: "twice" });
  for (const as of ["rita", "remy"]) await world.review(twice, { as });
  await world.attest(twice.candidate);
  await world.lands(twice);
  await world.attest(behind.candidate, { as: "ci2" });
  await world.review(behind, { as: "remy" });
  await drain(world, [behind]);
  await world.review(await world.propose(undefined, { id: "open" }));
  world.enrol("remy", {}, { revoked: true });
  const exposure = async (identity, query) =>
    Object.fromEntries(
      (await fetchExposure(world.as("maya"), identity, query)).changes.map((c) => [c.request_id, c.without]),
    );

  expect(await exposure("rita")).toEqual({ alone: expect.stringContaining("review_missing"), twice: null });
  expect(await exposure("bo")).toEqual({ behind: expect.stringContaining("gate.builder") });
  expect(await exposure("ci", { limit: 1 })).toEqual({ behind: "The queue commit would lack unit." });
  expect(await exposure("maya")).toEqual({});
  expect(await exposure("rita", { since: nowInSeconds() + 5 })).toEqual({});
  await refused(exposure("ritta"), "not_found");

  await Export.of(world);
  const { stdout } = await world.gate(["audit", "exposure", "rita", "--from", "export"]);
  expect(stdout).toMatch(/^2 changes .*without rita\n.*books\/alone.*anyway\n.*books\/twice/s);
});

test("an attestation claims only what held, and only for a commit that the gate promoted", async () => {
  const world = await createWorld({ override: { signers: ["maya"], count: 1 } });
  const routine = await land(world);
  const urgent = await world.propose();
  const statementOn = async ({ candidate }, as = "deploy") =>
    JSON.parse(Buffer.from((await fetchAttestation(world.as(as), REPOSITORY, candidate)).payload, "base64"));

  expect(await statementOn(routine)).toMatchObject({
    subject: [{ digest: { gitCommit: routine.candidate } }],
    predicate: {
      verificationResult: "PASSED",
      verifiedLevels: ["SLSA_SOURCE_LEVEL_0", "ORG_SOURCE_GATED", "ORG_SOURCE_CHECKS_PASSED", "ORG_SOURCE_REVIEWED"],
    },
  });
  await refused(statementOn(urgent), "not_promoted");
  await refused(statementOn(routine, "guest"), "not_found");
  await world.post("maya", "override", { ...urgent.subject, reason: "The shop is down." });
  await world.lands(urgent);
  expect((await statementOn(urgent)).predicate).toMatchObject({
    verificationResult: "FAILED",
    verifiedLevels: ["FAILED"],
  });
});
