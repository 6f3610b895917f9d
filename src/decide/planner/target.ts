import { basePass } from "./blame.ts";
import type { Run } from "./line.ts";
import type { Change, Survey } from "./survey.ts";

/** So many failures with no pass among them cast doubt on the target itself. */
const SUSPICIOUS_STREAK = 8;

/** The tip's own failures since it last passed. One may be a flake; two make it red. */
export function tipFailures({ line, resultsOf }: Survey): Run[] {
  const results = resultsOf(line.tip).map(({ run }) => run);
  return results.slice(results.findLastIndex((run) => run.outcome === "passed") + 1);
}

export function redRun(survey: Survey): Run | undefined {
  return tipFailures(survey).slice(1).at(-1);
}

/** Whether the tip should be tested before anything else is. */
export function isTipInDoubt(survey: Survey): boolean {
  const { line, trials, running, failures } = survey;
  const lastWitness = trials.findLast(({ run }) => run.outcome === "passed")?.at ?? -1;
  const lastTest = running.findLast(({ run }) => run.steps.length === 0 && run.onto === line.tip)?.at;
  if (lastTest !== undefined) return false;
  if (failures.filter(({ at }) => at > lastWitness).length >= SUSPICIOUS_STREAK) return true;
  // A change that fails alone can be blamed only if the tip is tested before it moves on.
  return [...failures, ...running].some((trial) => {
    const [change] = trial.members;
    const isAlone = trial.run.onto === line.tip && trial.run.steps.length === 1;
    return isAlone && change !== undefined && change.failures.length > 0 && !basePass(change, trial, survey);
  });
}

/**
 * What to try on a red tip: the changes that need none of its failing checks, then everything, then each change
 * alone, newest first, since a fix may share the line with a culprit. Nothing is tried twice, so the runs come to an end.
 */
export function seekFix({ line, changes, trials }: Survey, red: Run): Change[] | undefined {
  const tried = trials.filter(({ run }) => run.onto === line.tip);
  const wasTried = (batch: Change[]) =>
    tried.some(({ members }) => members.length === batch.length && members.every((change, i) => change === batch[i]));
  const triedAlone = new Set(tried.filter(({ run }) => run.steps.length === 1).flatMap(({ members }) => members));
  const untried = changes.filter((change) => !triedAlone.has(change));
  const unaffected = untried.filter((change) => !change.checks.some((check) => red.failed.includes(check)));
  const held = new Set(tried.flatMap(({ members }) => members));
  if (unaffected.length > 0 && !wasTried(unaffected)) return unaffected;
  if (untried.some((change) => !held.has(change))) return untried;
  return untried.length > 0 ? untried.slice(-1) : undefined;
}
