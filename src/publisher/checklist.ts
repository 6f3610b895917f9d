import { isUnmet } from "../decide/conditions.ts";
import { needsPerson } from "../decide/evaluate.ts";
import type { Checklist } from "../forge/signs.ts";
import { jsonDigest } from "../policy/digest.ts";
import { short, some } from "../text.ts";
import type { Condition, ConditionCode, Passed, Status, Unmet } from "../views/status.ts";
import { code, fitted } from "./markdown.ts";

const ROUTINE: ConditionCode[] = ["check_missing", "review_missing", "approval_missing"];
/** Their reasons name the gate's own files and addresses. */
const PRIVATE: ConditionCode[] = ["config_invalid", "remote_unavailable", "push_refused"];
const FAILED_TESTS_SHOWN = 10;

/**
 * The forge is told only when this changes: when the turn passes to someone else, or something goes wrong.
 * One check or review after another passing is not worth a call.
 */
export function stageOf({ state, conditions, base_commit, candidate_commit }: Status): string {
  const obstacles = conditions.filter(isUnmet).filter(({ code }) => !ROUTINE.includes(code));
  const named = obstacles.map(({ name, code, records = [] }) => [name, code, records]);
  return jsonDigest([base_commit, candidate_commit, state, needsPerson(conditions), named]);
}

const namesOf = (conditions: Condition[]): string =>
  some(
    conditions.map(({ name }) => name),
    6,
  );

/** A status has room for nothing else, so this holds the checklist in brief. It has names, and no free text. */
function headlineOf({ state, conditions, promoted_commit, request_id }: Status): string {
  if (state === "withdrawn") return "Withdrawn.";
  const unmet = conditions.filter(isUnmet);
  const failed = unmet.filter(({ status }) => status === "failed").map(({ name, code }) => `${name} (${code})`);
  if (state === "blocked") return `Blocked by ${some(failed, 2)}. Run: gate status ${request_id}`;
  const met = conditions.filter((condition): condition is Passed => condition.status === "passed" && !!condition.kind);
  const [overridden, passed] = [met.filter((each) => each.overridden), met.filter((each) => !each.overridden)];
  return [
    promoted_commit
      ? `Landed as ${short(promoted_commit)}.`
      : state === "queued"
        ? "On its way."
        : `Waiting for ${namesOf(unmet)}.`,
    ...(overridden.length > 0 ? [`Overridden: ${namesOf(overridden)}.`] : []),
    ...(passed.length > 0 ? [`Passed: ${namesOf(passed)}.`] : []),
  ].join(" ");
}

function passedItem({ name, by = [], flaky, excused, overridden }: Passed): string {
  const signers = by.length > 0 ? ` by ${code(by.join(", "))}` : "";
  const remark = flaky ? " (flaky: it failed before)" : excused ? " (excused: the same tests fail on the base)" : "";
  return `- [x] ${code(name)} ${overridden ? "was **overridden**" : "passed"}${signers}${remark}`;
}

function unmetItem({ name, status, reason, remedy, failed_tests = [], ...unmet }: Unmet, blind: boolean): string {
  const head = `- [ ] ${code(name)} ${status === "failed" ? "**failed**" : "is waiting"}`;
  if (PRIVATE.includes(unmet.code)) return `${head} for an operator (${unmet.code})`;
  if (blind && unmet.code === "review_missing") return `${head}. Verdicts are shown once every reviewer has answered.`;
  const tests = failed_tests.slice(0, FAILED_TESTS_SHOWN).map((test) => `Failed: ${code(test, 200)}`);
  return [`${head}: ${code(reason)}`, ...tests, `Next: ${code(remedy)}`].join("\n  - ");
}

/** Logs stay in the gate, since they may hold secrets. */
export function checklistOf(status: Status): Checklist {
  const { state, request_id, revision, builder, conditions, blind = false } = status;
  const listed = conditions.filter((condition) => isUnmet(condition) || condition.kind);
  const itemOf = (condition: Condition): string =>
    isUnmet(condition) ? unmetItem(condition, blind) : passedItem(condition);
  const summary = [
    `Request ${code(request_id)}, revision ${revision}, by ${code(builder)}.`,
    fitted(listed, itemOf, (left) => `And ${left} more.`, "\n"),
    `This list is rewritten when the next step changes. For the latest, run ${code(`gate status ${request_id}`)}`,
  ].join("\n\n");
  return { state, headline: headlineOf(status), summary };
}
