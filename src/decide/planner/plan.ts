import { blame } from "./blame.ts";
import { findClashes, nextPrefix } from "./clash.ts";
import { toLand } from "./landing.ts";
import type { Line, Run } from "./line.ts";
import { assess } from "./risk.ts";
import { nextGroup } from "./search.ts";
import { type Change, type Survey, survey } from "./survey.ts";
import { checksForTip, isTipInDoubt, isTipUnderTest, loneSuspect, redRun, seekFix, tipFailures } from "./target.ts";

export { explain } from "./explain.ts";

export interface NextRun {
  /** In chain order, on the tip. None to test the tip itself. */
  members: string[];
  checks: string[];
}

export interface Settlement {
  /** A passed run, valid on the tip, whose remaining members all wait. The target moves to its last commit. */
  land?: Run;
  /** Each with the failed runs that justify it. */
  putOut: { id: string; runs: Run[] }[];
  /** The tip's own failed run. */
  targetRed?: Run;
}

/** What a runner that claims now should test, if anything. */
export function nextRun(line: Line): NextRun | undefined {
  const known = survey(line);
  if (known.changes.length === 0 || known.running.length >= line.parallel) return undefined;
  // The promoter is about to move the tip, and a run that started now could not land.
  if (toLand(known)) return undefined;

  const members = choose(known);
  if (!members) return undefined;
  const checks = members.length > 0 ? members.flatMap((change) => change.checks) : checksForTip(known);
  return { members: members.map(({ id }) => id), checks: [...new Set(checks)].sort() };
}

/** What the promoter should do now. */
export function settle(line: Line): Settlement {
  const known = survey(line);
  const land = toLand(known)?.run;
  const targetRed = redRun(known);
  const risks = assess(known);
  const landing = new Set(land?.steps.map(({ id }) => id));
  const putOut = known.changes.flatMap((change) => {
    const found = blame(change, known, risks);
    return found.status === "proven" && !landing.has(change.id) ? [{ id: change.id, runs: found.runs }] : [];
  });
  return {
    ...(land && { land }),
    putOut: tipFailures(known).length > 0 ? [] : putOut,
    ...(targetRed && { targetRed }),
  };
}

/** False once a running run can tell nothing useful. Such a run does not count towards `parallel`. */
export function isWanted(line: Line, run: Run): boolean {
  return survey(line).running.some((trial) => trial.run.id === run.id);
}

/** The members of the next run: none to test the tip, and undefined if nothing is worth a runner. */
function choose(known: Survey): Change[] | undefined {
  const red = redRun(known);
  if (red) return seekFix(known, red);
  const testTip = isTipUnderTest(known) ? undefined : [];
  if (tipFailures(known).length > 0 || (testTip && isTipInDoubt(known))) return testTip;

  const risks = assess(known);
  const statuses = known.changes.map((change) => blame(change, known, risks).status);
  const isOpen = (change: Change) => statuses[change.at] === "open";
  const clashes = findClashes(known).filter((clash) => clash.every(isOpen));
  const group = clashes.length > 0 ? nextPrefix(clashes, known) : nextGroup(known.changes.filter(isOpen), known, risks);
  if (group) return group;

  // A spare runner tests the tip, as the witness that a change which fails alone will need.
  const needsWitness = statuses.includes("unwitnessed") || known.running.some((trial) => loneSuspect(trial, known));
  return needsWitness ? testTip : undefined;
}
