import { basePass } from "./blame.ts";
import type { Run } from "./line.ts";
import type { Change, Survey, Trial } from "./survey.ts";

/** So many failures with no pass among them cast doubt on the target itself. */
const SUSPICIOUS_STREAK = 8;

/** The tip's own failures since it last passed. */
export function tipFailures({ line, resultsOf }: Survey): Run[] {
  const results = resultsOf(line.tip).map(({ run }) => run);
  return results.slice(results.findLastIndex((run) => run.outcome === "passed") + 1);
}

/** One failure of the tip may be a flake. The second makes it red. */
export function redRun(survey: Survey): Run | undefined {
  return tipFailures(survey).slice(1).at(-1);
}

export function isTipUnderTest({ line, running }: Survey): boolean {
  return running.some(({ run }) => run.steps.length === 0 && run.onto === line.tip);
}

/** Every check that a waiting change needs or has been failed by. */
export function checksForTip({ changes, trials }: Survey): string[] {
  const failed = trials.filter(({ members }) => members.length > 0).flatMap(({ run }) => run.failed);
  return [...changes.flatMap((change) => change.checks), ...failed];
}

/** Whether the tip should be tested before anything else is. */
export function isTipInDoubt(survey: Survey): boolean {
  const lastPass = survey.trials.findLast(({ run }) => run.outcome === "passed")?.at ?? -1;
  if (survey.failures.filter(({ at }) => at > lastPass).length >= SUSPICIOUS_STREAK) return true;
  // A change that fails alone can be blamed only if the tip is tested before it moves on.
  return [...survey.failures, ...survey.running].some((trial) => {
    const suspect = loneSuspect(trial, survey);
    return suspect !== undefined && !basePass(suspect, trial, survey);
  });
}

/** The change that a run tests alone on the tip, if it has been in a failed run. */
export function loneSuspect({ run, members: [change] }: Trial, { line }: Survey): Change | undefined {
  return run.onto === line.tip && run.steps.length === 1 && change?.failures.length ? change : undefined;
}

/**
 * What to try on a red tip: the changes that need none of its failing checks, then everything, then each change alone,
 * newest first, since a fix may share the line with a culprit. Tries are counted, so the runs come to an end.
 */
export function seekFix({ line, changes, trials }: Survey, red: Run): Change[] | undefined {
  const onTip = trials.filter(({ run }) => run.onto === line.tip);
  const tried = onTip.map(({ members }) => members);
  const triesAlone = new Map<Change | undefined, number>();
  for (const { run, members } of onTip) {
    if (run.steps.length === 1) triesAlone.set(members[0], (triesAlone.get(members[0]) ?? 0) + 1);
  }
  const hopefuls = changes.filter((change) => !triesAlone.has(change));

  const isUnaffected = (change: Change) => !change.checks.some((check) => red.failed.includes(check));
  const unaffected = hopefuls.filter(isUnaffected);
  const triedUnaffected = tried.filter((members) => members.every(isUnaffected));
  if (!isCovered(unaffected, triedUnaffected)) return unaffected;
  if (!isCovered(hopefuls, tried)) return hopefuls;
  if (hopefuls.length > 0) return hopefuls.slice(-1);

  // A change that came after the tip went red is probably its fix, and one flake must not leave the target broken.
  const redAt = trials.findIndex(({ run }) => run === red);
  const earlier = new Set(trials.slice(0, redAt).flatMap(({ members }) => members));
  const hasFailedOnce = (change: Change) => triesAlone.get(change) === 1 && change.running.length === 0;
  const newcomer = changes.findLast((change) => !earlier.has(change) && hasFailedOnce(change));
  return newcomer && [newcomer];
}

function isCovered(changes: Change[], batches: Change[][]): boolean {
  const held = new Set(batches.flat());
  return changes.every((change) => held.has(change));
}
