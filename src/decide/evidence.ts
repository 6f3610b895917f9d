import type { Oid } from "../change/types.ts";
import type { CheckRule } from "../policy/schema.ts";
import type { Payload } from "../records/schemas.ts";
import { plural, some } from "../text.ts";
import type { Authority, Control, Evidence, Opening } from "./facts.ts";
import { voucherOf } from "./standing.ts";

/** The evidence rule, for one check on one commit: a candidate, or a queue commit. */

export interface CheckFacts {
  authority: Authority;
  name: string;
  rule: CheckRule;
  commit: Oid;
  /** It may hold other checks and commits. */
  evidence: Evidence[];
  retries: Control[];
  authors: ReadonlySet<string>;
  lost?: string[];
  /** The commit whose own failures may excuse this one's. Absent for a sensitive change. */
  base?: Oid;
  /** Lifts the limit on attempts, for a run that permits nothing. */
  anyAttempt?: boolean;
}

/** A run that a runner should make. */
export interface Need {
  commit: Oid;
  attempt: number;
}

export type CheckOutcome =
  | { result: "passed"; evidence: Evidence[]; flaky: boolean; excused: boolean }
  | { result: "failed"; evidence: Evidence[]; attempt: number; need?: Need }
  | { result: "lost"; evidence: Evidence[] }
  | { result: "missing"; need: Need };

export const attemptOf = ({ payload }: Evidence): number => payload.attempt ?? 1;

const highest = (evidence: Evidence[]): number => evidence.reduce((most, e) => Math.max(most, attemptOf(e)), 0);

const isSarif = (report: string): boolean => /\.(sarif|json)$/i.test(report);

export const ranTheCheck = ({ command }: Payload<"evidence">, { run }: CheckRule): boolean =>
  run === undefined || command === run;

/** Why a run is not a pass. Nothing, when it is one. */
export function faultOf(run: Payload<"evidence">, { reports }: CheckRule): string | undefined {
  const { result, exit_code, tests, failed_tests = [], problems = [] } = run;
  const failed = Math.max(tests?.failed ?? 0, failed_tests.length);
  if (problems.length > 0) return some(problems);
  if (failed > 0) return `${plural(failed, "test")} failed`;
  if (exit_code) return `it exited with code ${exit_code}`;
  if (tests && tests.total <= tests.skipped) return "no test ran";
  if (result === "failed") return "the runner says that it failed";
  return !tests && !reports.every(isSarif)
    ? "the evidence counts no tests, though the check has a JUnit report"
    : undefined;
}

function isVouched({ authority, rule, authors }: CheckFacts, evidence: Evidence): boolean {
  const runner = voucherOf(authority, evidence, "runner", rule.runners);
  return runner !== undefined && !authors.has(runner.name) && ranTheCheck(evidence.payload, rule);
}

const openingsOf = ({ retries, name, commit }: CheckFacts): (Control & { opens: Opening })[] =>
  retries.filter((retry): retry is Control & { opens: Opening } => {
    const { opens, payload } = retry;
    return opens?.commit === commit && payload.action === "retry" && payload.requirement === name;
  });

/** The first attempts may simply be sent. A later one must follow the operator's retry that opened it. */
function isOpen(facts: CheckFacts, evidence: Evidence): boolean {
  const attempt = attemptOf(evidence);
  if (facts.anyAttempt || attempt <= 1 + facts.authority.policy.limits.retries) return true;
  return openingsOf(facts).some(
    ({ id, seq, opens }) =>
      seq < evidence.seq && opens.first <= attempt && attempt <= opens.last && !facts.authority.unverified?.has(id),
  );
}

export const evidenceFor = ({ evidence, name, commit }: Pick<CheckFacts, "evidence" | "name" | "commit">): Evidence[] =>
  evidence.filter(({ payload }) => payload.commit === commit && payload.check === name);

/** A failure was judged when it arrived, and outlives its key. A pass is judged now. */
export const isFailure = ({ failure, payload }: Evidence, rule: CheckRule): boolean =>
  failure === true || (ranTheCheck(payload, rule) && faultOf(payload, rule) !== undefined);

function sortOut(facts: CheckFacts): { failures: Evidence[]; passes: Evidence[] } {
  const runs = evidenceFor(facts);
  const failures = runs.filter((run) => isFailure(run, facts.rule));
  return {
    failures,
    passes: runs.filter((run) => !failures.includes(run) && isVouched(facts, run) && isOpen(facts, run)),
  };
}

/** The attempts that a retry would open now. */
export function nextOpening(facts: CheckFacts): Opening {
  const { failures, passes } = sortOut(facts);
  const first = highest([...failures, ...passes]) + 1;
  return { commit: facts.commit, first, last: Math.max(first, highest(evidenceFor(facts)) + 1) };
}

/** Only a run that failed in named tests, and in nothing else, can be compared with the base's. */
function failsOnlyInNamedTests(facts: CheckFacts, run: Evidence): boolean {
  const { tests, failed_tests = [], problems = [] } = run.payload;
  const { reports } = facts.rule;
  if (reports.length > 0 && (!tests || reports.every(isSarif))) return false;
  const named = failed_tests.length > 0 && failed_tests.length >= (tests?.failed ?? 0);
  return named && problems.length === 0 && isVouched(facts, run) && isOpen(facts, run);
}

function excuse(facts: CheckFacts, failed: Extract<CheckOutcome, { result: "failed" }>): CheckOutcome {
  const { base, rule, lost = [] } = facts;
  if (!rule.allow_base_failures || !base || !failed.evidence.every((run) => failsOnlyInNamedTests(facts, run))) {
    return failed;
  }
  const onBase = judgeEvidence({ ...facts, commit: base, base: undefined });
  if (onBase.result === "missing") return { ...failed, need: onBase.need };
  const witnesses = onBase.result === "failed" ? onBase.evidence.filter((run) => isVouched(facts, run)) : [];
  const known = new Set(witnesses.flatMap(({ payload }) => payload.failed_tests ?? []));
  const evidence = [...failed.evidence, ...witnesses];
  const isExcused = failed.evidence.every(({ payload }) => payload.failed_tests?.every((test) => known.has(test)));
  return isExcused && evidence.every((run) => isIntact(run, lost))
    ? { result: "passed", evidence, flaky: false, excused: true }
    : failed;
}

const isIntact = ({ payload }: Evidence, lost: string[]): boolean =>
  !payload.artifacts?.some(({ sha256 }) => lost.includes(sha256));

/** The highest attempt decides, and within an attempt a failure does. */
export function judgeEvidence(facts: CheckFacts): CheckOutcome {
  const { failures, passes } = sortOut(facts);
  const attempt = highest([...failures, ...passes]);
  const pending = openingsOf(facts).findLast(({ opens }) => opens.first > attempt)?.opens;
  if (pending || attempt === 0) {
    return { result: "missing", need: { commit: facts.commit, attempt: pending?.last ?? 1 } };
  }

  const isDeciding = (run: Evidence): boolean => attemptOf(run) === attempt;
  if (failures.some(isDeciding)) {
    return excuse(facts, { result: "failed", evidence: failures.filter(isDeciding), attempt });
  }
  const intact = passes.filter((run) => isDeciding(run) && isIntact(run, facts.lost ?? []));
  if (intact.length === 0) return { result: "lost", evidence: passes.filter(isDeciding) };
  return { result: "passed", evidence: intact, flaky: failures.length > 0, excused: false };
}
