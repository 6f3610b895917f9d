/** All that the planner knows. It keeps nothing between calls, so the same line always gets the same answer. */
export interface Line {
  /** The target's commit. */
  tip: string;
  /** How many commits may be under test at once. */
  parallel: number;
  /** The ready changes, oldest first. Ids are opaque, and new for each revision or retry. */
  waiting: { id: string; checks: string[] }[];
  /**
   * Oldest first: every run that holds a waiting change or tests the tip, plus the latest few dozen others, on this
   * tip or earlier ones.
   */
  runs: Run[];
  /** The fates of the last few hundred changes. */
  recent: { landed: number; putOut: number };
}

export interface Run {
  id: string;
  /** The tip that it was built on. */
  onto: string;
  /** A chain of commits, the last being what is tested. There are none when the tip itself is tested. */
  steps: { id: string; commit: string }[];
  /** The union of its members' checks. */
  checks: string[];
  /** A test of the tip lands nothing and may be repeated often, so no limit on attempts applies to its outcome. */
  outcome: "running" | "passed" | "failed";
  /** The checks that failed. */
  failed: string[];
}

export function testedCommit(run: Run): string {
  return run.steps.at(-1)?.commit ?? run.onto;
}

/** The steps that a run adds to a commit: none unless its chain passes through that commit. */
export function stepsAfter(run: Run, commit: string): Run["steps"] {
  if (run.onto === commit) return run.steps;
  const at = run.steps.findIndex((step) => step.commit === commit);
  return at < 0 ? [] : run.steps.slice(at + 1);
}
