import fc from "fast-check";
import { expect, test } from "vitest";
import { MODE } from "../../src/change/types.ts";
import { evaluate } from "../../src/decide/evaluate.ts";
import { objectionOf } from "../../src/decide/verdict-rule.ts";
import { Keyring } from "../../src/policy/keyring.ts";
import { policySchema } from "../../src/policy/schema.ts";

const [BASE, OLD, CANDIDATE] = ["b", "c", "d"].map((digit) => digit.repeat(40));
const CAST = {
  ada: ["builder"],
  rita: ["reviewer"],
  remy: ["reviewer"],
  ci: ["runner"],
  ci2: ["runner"],
  maya: ["approver"],
  lena: ["approver"],
  noor: ["approver", "builder", "reviewer", "runner"],
};

const identity = (name, revoked = false) => ({
  name,
  kind: CAST[name].includes("approver") ? "human" : "agent",
  roles: CAST[name],
  family: name,
  teams: [],
  logins: [],
  emails: [],
  keys: [{ kid: name, revoked }],
});

const subject = (candidate_commit) => ({
  repository: "r",
  request_id: "q",
  base_commit: BASE,
  candidate_commit,
  target_ref: "refs/heads/main",
});
const edit = (path) => ({
  path,
  oldMode: MODE.file,
  newMode: MODE.file,
  oldBlob: BASE,
  newBlob: CANDIDATE,
  content: "text",
  added: 1,
  removed: 1,
});

const anyCandidate = fc.constantFrom(CANDIDATE, CANDIDATE, CANDIDATE, CANDIDATE, OLD);
const anyId = fc.constantFrom("block-0", "block-1");
const anyTime = fc.integer({ min: 1, max: 4 });
const [anyReviewer, anyRunner, anyPerson] = [
  ["rita", "remy", "noor"],
  ["ci", "ci2", "noor"],
  ["maya", "lena", "noor"],
].map((names) => fc.constantFrom(...names));
const make = (list, signer, fields, build) =>
  fc.tuple(signer, fc.record(fields)).map(([name, drawn]) => ({ list, signer: name, ...build(drawn) }));
const run = (fields) => ({ repository: "r", commit: CANDIDATE, check: "unit", ...fields });
const attempt = fc.constantFrom(1, 1, 2, 3);

const permit = fc.oneof(
  {
    weight: 4,
    arbitrary: make(
      "verdicts",
      anyReviewer,
      { on: anyCandidate, resolves: fc.array(anyId, { maxLength: 2 }) },
      ({ on, resolves }) => ({
        payload: { ...subject(on), review: "correctness", verdict: "approved", findings: [], resolves },
      }),
    ),
  },
  {
    weight: 3,
    arbitrary: make("evidence", anyRunner, { attempt }, (drawn) => ({ payload: run({ result: "passed", ...drawn }) })),
  },
  {
    weight: 3,
    arbitrary: make("approvals", anyPerson, { on: anyCandidate, iat: anyTime }, ({ on, iat }) => ({
      fingerprint: on,
      payload: { ...subject(on), decision: "approved", iat },
    })),
  },
  {
    weight: 2,
    arbitrary: make("waivers", anyPerson, { on: anyCandidate, record_id: anyId }, ({ on, record_id }) => ({
      payload: { ...subject(on), record_id },
    })),
  },
  {
    weight: 1,
    arbitrary: make("overrides", anyPerson, { on: anyCandidate }, ({ on }) => ({
      payload: { ...subject(on), reason: "now" },
    })),
  },
);

function objection({ on, path }) {
  const findings = [{ severity: "high", path, claim: "wrong", evidence: "" }];
  return {
    objection: objectionOf(findings, { files: [edit("src/a.ts")], changedLines: new Map() }, on),
    payload: { ...subject(on), review: "correctness", verdict: "changes_requested", findings },
  };
}

const block = fc.oneof(
  make(
    "verdicts",
    anyReviewer,
    { on: fc.constantFrom(CANDIDATE, OLD), path: fc.constantFrom("src/a.ts", "elsewhere") },
    objection,
  ),
  make("verdicts", anyReviewer, {}, () => ({
    payload: { ...subject(CANDIDATE), review: "correctness", verdict: "incomplete", findings: [] },
  })),
  make("evidence", anyRunner, { attempt }, (drawn) => ({
    failure: true,
    payload: run({ result: "failed", ...drawn }),
  })),
  make("approvals", anyPerson, { on: anyCandidate, iat: anyTime }, ({ on, iat }) => ({
    fingerprint: on,
    payload: { ...subject(on), decision: "rejected", iat },
  })),
  make("twins", fc.constant("noor"), {}, () => ({ builder: "noor", payload: subject(OLD) })),
  make("retries", fc.constant("maya"), { first: attempt }, ({ first }) => ({
    opens: { commit: CANDIDATE, first, last: first },
    payload: { action: "retry", requirement: "unit" },
  })).filter(({ opens }) => opens.first <= 2),
);

const scene = fc.record({
  count: fc.constantFrom(1, 1, 2),
  sensitive: fc.boolean(),
  permits: fc.array(permit, { minLength: 6, maxLength: 16, size: "max" }),
  blocks: fc.array(block, { maxLength: 2 }),
  revoked: fc.subarray(Object.keys(CAST).slice(1), { maxLength: 1 }),
  disabled: fc.subarray(Object.keys(CAST).slice(1), { maxLength: 1 }),
});

const policies = [1, 2].map((count) =>
  policySchema.parse({
    version: 1,
    remote: "remote.git",
    target: "refs/heads/main",
    builders: { ada: { refs: "refs/heads/ada/" } },
    limits: { retries: 1 },
    checks: { unit: { runners: ["ci", "ci2", "noor"] } },
    reviews: { correctness: { reviewers: ["rita", "remy", "noor"], count } },
    approvals: { people: { approvers: ["maya", "lena", "noor"], count } },
    override: { signers: ["maya", "lena", "noor"], count: 2 },
    require: ["unit", "correctness"],
    sensitive: { require: ["people"] },
  }),
);

function isReady({ count, sensitive, permits, blocks, revoked, disabled, unverified = [] }) {
  const received = (record, id, seq) => ({ id, seq, kid: record.signer, at: "2027-01-01T00:00:00Z", ...record });
  const records = [
    ...blocks.map((r, i) => received(r, `block-${i}`, 2 + i)),
    ...permits.map((r, i) => received(r, `permit-${i}`, 10 + i)),
  ];
  const change = {
    base: BASE,
    candidate: CANDIDATE,
    descends: true,
    commits: [CANDIDATE],
    interim: [],
    files: [edit("src/a.ts"), ...(sensitive ? [edit("auth/b.ts")] : [])],
  };
  const proposal = received(
    { signer: "ada", builder: "ada", payload: { ...subject(CANDIDATE), source_ref: "refs/heads/ada/q" } },
    "proposal",
    1,
  );
  const lists = ["verdicts", "evidence", "approvals", "waivers", "overrides", "twins", "retries", "lapses"];
  const dossier = {
    ...Object.fromEntries(lists.map((name) => [name, records.filter(({ list }) => list === name)])),
    proposal,
    proposals: [proposal],
    earlierUses: 0,
    change,
    fingerprint: CANDIDATE,
    changedLines: new Map(),
    sighting: { source: CANDIDATE, position: { base: "tip" } },
  };
  const authority = {
    policy: policies[count - 1],
    keyring: new Keyring(Object.keys(CAST).map((name) => identity(name, revoked.includes(name)))),
    suspended: { identities: new Set(disabled), roles: new Set() },
    unverified: new Set(unverified),
  };
  return evaluate(authority, dossier).ready;
}

/** Checks that no `weaken`ed scene passes where the drawn one was held, and that both outcomes were well tried. */
function neverHelps(extra, weaken) {
  const seen = { held: 0, stopped: 0 };
  const property = fc.property(scene, extra, (drawn, choice) => {
    const [before, after] = [isReady(drawn), isReady({ ...drawn, ...weaken(drawn, choice) })];
    if (!before) seen.held++;
    else if (!after) seen.stopped++;
    return before || !after;
  });
  fc.assert(property, { seed: 20270102, numRuns: 3000 });
  expect(Math.min(seen.held, seen.stopped)).toBeGreaterThan(40);
}

test("removing a permit never turns a hold into a pass", () => {
  neverHelps(fc.nat(), ({ permits }, i) => ({ permits: permits.toSpliced(i % permits.length, 1) }));
});

test("nor does a permit that fails to verify", () => {
  neverHelps(fc.nat(), ({ permits }, i) => ({ unverified: [`permit-${i % permits.length}`] }));
});

test("nor does revoking a key, or disabling an identity", () => {
  const name = fc.constantFrom(...Object.keys(CAST));
  neverHelps(fc.tuple(fc.constantFrom("revoked", "disabled"), name), (drawn, [how, who]) => ({
    [how]: [...drawn[how], who],
  }));
});

test("adding a block never turns a hold into a pass", () => {
  // No waiver names the new one. A waived objection is a permit: it counts as a verdict with no findings.
  const unnamed = (drawn, added) => ({ blocks: [...drawn.blocks, { ...added, id: "block-new" }] });
  neverHelps(block, unnamed);
});
