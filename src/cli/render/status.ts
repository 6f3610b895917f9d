import { branchName } from "../../client/wording.ts";
import { short } from "../../text.ts";
import type { Condition, Passed, State, Status, Unmet } from "../../views/status.ts";
import { indented, type Line, quoted, type Span, type Style, styled } from "../lines.ts";

const STATE_STYLES: Record<State, Style> = {
  waiting: "yellow",
  blocked: "red",
  queued: "cyan",
  promoted: "green",
  withdrawn: "dim",
};

const MARKS: Record<Condition["status"], Span> = {
  passed: styled("green", "[x] "),
  waiting: styled("yellow", "[ ] "),
  failed: styled("red", "[!] "),
};

const MOST_FAILED_TESTS = 20;

export const stateOf = ({ state }: Status): Span => styled(STATE_STYLES[state], state);

export const isOverridden = (condition: Condition): boolean => condition.status === "passed" && !!condition.overridden;

export const headingOf = (status: Status): Line[] => [
  [styled("bold", status.request_id), " is ", stateOf(status), ": ", status.title],
  `${status.repository}, revision ${status.revision} by ${status.builder}: ${short(status.base_commit)}..${short(status.candidate_commit)} for ${branchName(status.target_ref)}`,
];

function passedLines({ name, by = [], causes = [], flaky, excused, overridden }: Passed): Line[] {
  const signers = by.length > 0 ? ` by ${by.join(", ")}` : "";
  if (overridden) {
    const reasons = name === "gate.override" ? causes.flatMap(quoted) : [];
    return [[MARKS.failed, name, ": ", styled("red", `OVERRIDDEN${signers}`)], ...indented(reasons, "    ")];
  }
  const remarks = [
    ...(flaky ? [" (flaky: it failed before)"] : []),
    ...(excused ? [" (excused: the same tests fail on the base)"] : []),
  ];
  return [[MARKS.passed, `${name}: passed${signers}`, ...remarks.map((remark) => styled("yellow", remark))]];
}

function unmetLines({ name, status, code, reason, remedy, failed_tests = [], log_tail }: Unmet): Line[] {
  const more = failed_tests.length - MOST_FAILED_TESTS;
  const details = [
    ...failed_tests.slice(0, MOST_FAILED_TESTS).map((test) => `failed: ${test}`),
    ...(more > 0 ? [`and ${more} more, which --json lists`] : []),
    ...(log_tail ? ["the log ends:", ...quoted(log_tail)] : []),
    [styled("cyan", "next: "), remedy],
  ];
  return [[MARKS[status], `${name}: ${reason} `, styled("dim", `(${code})`)], ...indented(details, "    ")];
}

/** The gate's own conditions are many and nearly always pass, so they show only when there is something to say. */
export function checklistOf({ conditions, blind }: Status): Line[] {
  const lines = conditions.flatMap((condition) => {
    if (condition.status !== "passed") return unmetLines(condition);
    return condition.kind || condition.by?.length ? passedLines(condition) : [];
  });
  return blind ? [...lines, "Other reviewers' verdicts are left out until you have given yours."] : lines;
}

function outcomeOf({ state, waiting_on, promoted_commit, target_ref }: Status): string {
  if (state === "promoted") return `It landed on ${branchName(target_ref)} as ${promoted_commit}`;
  if (state === "queued") return "Every condition has passed, and it is on its way.";
  if (state === "blocked") return "It will not land until each [!] is dealt with.";
  return state === "withdrawn" ? "It will not land." : `Waiting on: ${waiting_on.join(", ")}`;
}

export function statusLines(status: Status): Line[] {
  const checklist = indented(checklistOf(status));
  return [...headingOf(status), "", ...checklist, ...(checklist.length > 0 ? [""] : []), outcomeOf(status)];
}
