import { type Line, type Run, stepsAfter, testedCommit } from "./line.ts";

/** A waiting change, with its history. */
export interface Change {
  id: string;
  checks: string[];
  /** Its place in the line. */
  at: number;
  /** The runs that held it, oldest first. */
  passes: Trial[];
  failures: Trial[];
  running: Trial[];
}

/** A run, with what became of its members. */
export interface Trial {
  run: Run;
  /** Its place among the runs, which is the only clock that the planner has. */
  at: number;
  /** Those of its members that still wait, in chain order. */
  members: Change[];
  /** It held a change that has left without landing, which may be why it failed. */
  orphaned: boolean;
  /** How many changes a pass would land. None once the tip has left its chain, or a member has left the line. */
  lands: number;
}

/** The line, indexed for the questions that the planner asks. */
export interface Survey {
  line: Line;
  changes: Change[];
  trials: Trial[];
  /** The runs in progress that can still tell something. */
  running: Trial[];
  /** The failed runs of changes, without those that a failing tip may have caused. */
  failures: Trial[];
  /** The commits that the target is known to have pointed to. */
  tips: Set<string>;
  /** The finished runs of each commit, oldest first. */
  resultsOf(commit: string): Trial[];
}

export function survey(line: Line): Survey {
  const changes = line.waiting.map(
    ({ id, checks }, at): Change => ({ id, checks, at, passes: [], failures: [], running: [] }),
  );
  const tips = new Set([line.tip, ...line.runs.map((run) => run.onto)]);
  const trials = readRuns(line, changes, tips);

  const results = new Map<string, Trial[]>();
  const resultsOf = (commit: string) => results.get(commit) ?? [];
  for (const trial of trials) {
    const commit = testedCommit(trial.run);
    if (trial.run.outcome !== "running") results.set(commit, [...resultsOf(commit), trial]);
    if (trial.run.outcome === "passed") for (const change of trial.members) change.passes.push(trial);
  }

  const failures = trials.filter(
    ({ run, at }) => run.outcome === "failed" && run.steps.length > 0 && at > recoveryOf(resultsOf(run.onto)),
  );
  for (const trial of failures) for (const change of trial.members) change.failures.push(trial);

  const running = trials.filter((trial) => trial.run.outcome === "running" && canTell(trial, line, trials));
  for (const trial of running) for (const change of trial.members) change.running.push(trial);

  return { line, changes, trials, running, failures, tips, resultsOf };
}

/** A cleared change is believed good, and needs only a place in a run that can land. */
export function isCleared(change: Change): boolean {
  return change.passes.length > 0 || change.checks.length === 0;
}

export function isSameChain(a: Change[], b: Change[]): boolean {
  return a.length === b.length && a.every((change, i) => change === b[i]);
}

/** When a commit passed after its last failure. A failure on top of it before then may have been its own. */
function recoveryOf(results: Trial[]): number {
  const lastFailure = results.findLastIndex(({ run }) => run.outcome === "failed");
  return lastFailure < 0 ? -1 : (results[lastFailure + 1]?.at ?? Number.POSITIVE_INFINITY);
}

function readRuns(line: Line, changes: Change[], tips: Set<string>): Trial[] {
  const waiting = new Map(changes.map((change) => [change.id, change]));
  const landed = new Set<string>();
  for (const { steps, outcome } of line.runs) {
    if (outcome !== "passed") continue;
    const reached = steps.findLastIndex((step) => tips.has(step.commit));
    for (const step of steps.slice(0, reached + 1)) landed.add(step.id);
  }
  return line.runs.map((run, at) => {
    const members: Change[] = [];
    let orphaned = false;
    for (const { id } of run.steps) {
      const change = waiting.get(id);
      if (change) members.push(change);
      else orphaned ||= !landed.has(id);
    }
    const rest = run.outcome === "failed" ? [] : stepsAfter(run, line.tip);
    return { run, at, members, orphaned, lands: rest.every(({ id }) => waiting.has(id)) ? rest.length : 0 };
  });
}

/** A run that can no longer land is still worth finishing if it bears on a failure that is being traced. */
function canTell({ run, members, orphaned, lands }: Trial, line: Line, trials: Trial[]): boolean {
  if (lands > 0) return true;
  if (run.steps.length > 0) {
    return !orphaned && members.some((change) => !isCleared(change) && change.failures.length > 0);
  }
  if (run.onto === line.tip) return line.waiting.length > 0;
  // A test of an earlier tip is the witness for a change that was tested alone on it.
  return trials.some(
    (other) => other.run.onto === run.onto && other.run.steps.length === 1 && other.members.length === 1,
  );
}
