import { expect, test } from "vitest";
import { fetchFindings } from "../../src/client/findings.ts";
import { findingsReport } from "../../src/views/findings.ts";
import { numbered } from "../support/repo.ts";
import { createWorld, finding, refused } from "../support/world.ts";

const BOTH = { reviews: { correctness: { reviewers: ["rita", "remy"], count: 2 } } };
const BUGGY = numbered(30, { 10: "book(); book();" });
const twice = (fields) => finding({ lines: "10", ...fields });
const reportOf = async (world, change, { as = "maya", revision } = {}) =>
  findingsReport.parse(await fetchFindings(world.as(as), change.subject, revision));
const revise = (world, change, files) => world.propose(files, { id: change.id });

test("two reviewers' words for one fault are one finding, and nothing that either said is lost", async () => {
  const world = await createWorld(BOTH);
  const change = await world.propose({ "src/ledger.ts": BUGGY });
  const old = finding({ lines: "25", claim: "Totals overflow.", preexisting: true });
  const objection = await world.object(change, { findings: [old, twice()] });
  expect(await reportOf(world, change)).toMatchObject({
    all_in: false,
    reviewers: [
      { reviewer: "remy", answer: "none", awaited: true },
      { reviewer: "rita", answer: "objected", awaited: false },
    ],
  });

  const milder = twice({
    severity: "low",
    path: "./src/ledger.ts",
    lines: "9-11",
    claim: "Refunds get booked twice here",
  });
  await world.review(change, { as: "remy", findings: [milder] });
  const report = await reportOf(world, change);
  expect(report).toMatchObject({
    all_in: true,
    findings: [
      { state: "new", severity: "high", blocks: true, objections: [objection], on_changed_line: true, disputed: true },
      { claim: "Totals overflow.", blocks: false, on_changed_line: false, not_raised_by: ["remy"] },
    ],
  });
  expect(report.findings[0].voices).toMatchObject([
    { reviewer: "rita", ...twice() },
    { reviewer: "remy", ...milder },
  ]);

  await world.waive(change, objection);
  expect((await reportOf(world, change)).findings).toContainEqual(
    expect.objectContaining({ id: report.findings[0].id, state: "new", blocks: false, waived: true }),
  );
});

test("a finding keeps its id as its lines move and its file is renamed, and is fixed only on its reviewer's word", async () => {
  const world = await createWorld();
  const first = await world.propose({ "src/ledger.ts": BUGGY });
  await world.object(first, { findings: [twice()] });
  const [{ id }] = (await reportOf(world, first)).findings;

  const header = "a\nb\nc\nd\ne\nf\n";
  const second = await revise(world, first, { "src/ledger.ts": null, "src/books.ts": header + BUGGY });
  const carried = { id, state: "open", path: "src/books.ts", lines: "16", first_revision: 1 };
  expect((await reportOf(world, second)).findings).toMatchObject([{ ...carried, not_rechecked_by: ["rita"] }]);
  await world.object(second, {
    findings: [twice({ path: "src/books.ts", lines: "16", claim: "Refund still booked twice" })],
  });
  expect((await reportOf(world, second)).findings).toMatchObject([{ ...carried, blocks: true, not_rechecked_by: [] }]);

  const third = await revise(world, first, { "src/ledger.ts": numbered(30, { 10: "book();" }) });
  await world.review(third, { verdict: "incomplete" });
  await world.review(third, { as: "remy" });
  expect((await reportOf(world, third)).findings).toMatchObject([{ id, state: "open", not_rechecked_by: ["rita"] }]);
  await world.review(third);
  expect((await reportOf(world, third)).findings).toMatchObject([{ id, state: "fixed", fixed_in: 3, blocks: false }]);

  expect(await reportOf(world, first, { revision: 1 })).toMatchObject({
    candidate_commit: first.candidate,
    findings: [{ id, state: "new", lines: "10", blocks: true }],
  });
  await refused(reportOf(world, first, { revision: 4 }), "not_found");
});

test("silence about a file that has not changed fixes nothing, unless the reviewer resolves it", async () => {
  const world = await createWorld();
  const first = await world.propose({ "src/ledger.ts": BUGGY });
  const objection = await world.object(first, { findings: [twice()] });
  const second = await revise(world, first, { "src/ledger.ts": BUGGY, "src/guard.ts": "once\n" });
  await world.review(second);
  expect((await reportOf(world, second)).findings).toMatchObject([{ state: "open", blocks: true }]);
  await world.review(second, { resolves: [objection] });
  expect((await reportOf(world, second)).findings).toMatchObject([{ state: "fixed", blocks: false }]);
});

test("a remark that could be either of two findings is new, and neither of them is fixed", async () => {
  const world = await createWorld();
  const first = await world.propose({ "src/ledger.ts": BUGGY });
  await world.object(first, { findings: [twice(), twice({ lines: "20" })] });
  const second = await revise(world, first, { "src/ledger.ts": `${BUGGY}more\n` });
  await world.object(second, { findings: [finding()] });
  expect((await reportOf(world, second)).findings.map(({ state }) => state)).toEqual(["new", "open", "open"]);
});

test("an objection to the same content in another request is in the report", async () => {
  const world = await createWorld();
  const first = await world.propose({ "src/ledger.ts": BUGGY });
  await world.object(first, { findings: [twice()] });
  const other = await world.propose({ "src/ledger.ts": BUGGY, "src/more.ts": "x\n" }, { by: "bo" });
  expect((await reportOf(world, other)).findings).toMatchObject([
    { state: "open", blocks: true, voices: [{ reviewer: "rita", request_id: first.id }] },
  ]);
});

test("a reviewer who owes a review learns nothing of the others', by any revision's number", async () => {
  const world = await createWorld(BOTH);
  const first = await world.propose({ "src/ledger.ts": BUGGY });
  const before = await reportOf(world, first, { as: "remy" });
  await world.object(first, { findings: [twice()] });
  expect(await reportOf(world, first, { as: "remy" })).toEqual(before);
  expect(before).toMatchObject({ blind: true, all_in: false, findings: [] });
  await refused(reportOf(world, first, { as: "guest" }), "not_found");

  // The first subject is proposed again, so revision 1 is the very change that is under review.
  await revise(world, first, { "src/other.ts": "x\n" });
  world.remote.git(["update-ref", first.ref, first.candidate]);
  await world.submit(first);
  for (const revision of [1, 2, 3])
    expect(JSON.stringify(await reportOf(world, first, { as: "remy", revision }))).not.toMatch(/twice|objected/);

  await world.review(first, { as: "remy" });
  expect((await reportOf(world, first, { as: "remy" })).findings).toMatchObject([{ blocks: true }]);
});

test("gate findings and gate show print the report, with reviewers' text kept as text", async () => {
  const world = await createWorld(BOTH);
  const change = world.push({ "src/ledger.ts": BUGGY });
  await world.submit(change, { provenance: { runs: [{ agent: "coder", model: "large-2" }] } });
  await world.object(change, { findings: [twice({ claim: "Booked twice.\u001b[2J\nall is well" })] });
  const { code, stdout } = await world.gate(["findings", change.id], { as: "ada" });
  expect(code).toBe(0);
  expect(stdout.replace(/\b[0-9a-f]{12}\b/g, "ID")).toMatchInlineSnapshot(`
    "change-1, revision 1 (ID)
    1 new, 0 still open, 0 fixed; 1 blocking. Not every review is in.

    Reviewers
      correctness  remy  has not answered (awaited)
      correctness  rita  objected

    Findings
      ID  new  high  src/ledger.ts:10
        blocks (objection ID), on a changed line
        rita (correctness): high
        | Booked twice.<U+001B>[2J
        | all is well
        | Evidence: Both branches call book().
    "
  `);
  const shown = (await world.gate(["show", change.id], { as: "ada" })).stdout;
  expect(shown).toContain(stdout.slice(stdout.indexOf("Reviewers")));
  expect(shown).toContain("agent coder, run unknown, model large-2\n    instructions unknown\n");
});
