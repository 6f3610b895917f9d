import type { Run } from "./line.ts";
import type { Risks } from "./risk.ts";
import { type Change, isCleared, type Survey, type Trial } from "./survey.ts";

/** How much likelier than a flake it must be that a change is at fault, before it is put out. */
const ODDS_TO_PUT_OUT = 100;
/** Further attempts at one commit could not pass, so this many failures alone are enough at any odds. */
const MOST_FAILURES_ALONE = 3;

export type Blame =
  /** These failed runs justify putting it out. */
  | { status: "proven"; runs: Run[] }
  /** They will, once a pass shows that the fault is not the target's. */
  | { status: "unwitnessed" }
  | { status: "open" };

/** How the target was while a run failed. Another run can settle what is unknown, but not what is doubtful. */
type TargetState = "green" | "unknown" | "doubtful";

/** Whether a change has failed enough to be put out. A pass forgives the failures before it. */
export function blame(change: Change, survey: Survey, risks: Risks): Blame {
  const lastPass = change.passes.at(-1)?.at ?? -1;
  const failures = change.failures.filter((failure) => failure.at > lastPass);
  const alone = failures.filter((failure) => isOnlyAddition(change, failure.run, survey));
  if (alone.length === 0) return { status: "open" };

  const views = alone.map((failure) => ({ failure, target: targetDuring(change, failure, survey) }));
  const proofUnless = (...excuses: TargetState[]) => {
    const counted = views.filter(({ target }) => !excuses.includes(target)).map(({ failure }) => failure);
    return proof(change, counted, failures, risks);
  };
  const runs = proofUnless("doubtful", "unknown");
  if (runs) return { status: "proven", runs };
  return { status: proofUnless("doubtful") ? "unwitnessed" : "open" };
}

/** The latest pass of the commit under a change's lone run, on a check in question, since the change first failed. */
export function basePass(change: Change, { run }: Trial, survey: Survey): Trial | undefined {
  const since = change.failures[0]?.at ?? -1;
  return survey.resultsOf(baseOf(run)).findLast((result) => result.at > since && vouchesFor(result.run, run));
}

function baseOf(run: Run): string {
  return run.steps.at(-2)?.commit ?? run.onto;
}

/** The base must have landed: of two changes that fail only together, one stays until the other is in. */
function isOnlyAddition(change: Change, run: Run, { tips }: Survey): boolean {
  return run.steps.at(-1)?.id === change.id && tips.has(baseOf(run));
}

/**
 * A target can turn red with no new commit, so its own pass is not enough: something must also pass after the failure,
 * before any tip fails.
 */
function targetDuring(change: Change, failure: Trial, survey: Survey): TargetState {
  // Only the tip can be tested, so it is too late for an earlier base that has not passed.
  if (!basePass(change, failure, survey)) return baseOf(failure.run) === survey.line.tip ? "unknown" : "doubtful";
  const isRedTip = (run: Run) => run.steps.length === 0 && run.outcome === "failed";
  const next = survey.trials.find(({ at, run }) => at > failure.at && (isRedTip(run) || vouchesFor(run, failure.run)));
  if (!next) return "unknown";
  return isRedTip(next.run) ? "doubtful" : "green";
}

function vouchesFor(witness: Run, run: Run): boolean {
  const inQuestion = run.failed.length > 0 ? run.failed : run.checks;
  return witness.outcome === "passed" && inQuestion.every((check) => witness.checks.includes(check));
}

/** The failures alone, with the most telling of the others, if together they are hard to put down to chance. */
function proof(change: Change, alone: Trial[], failures: Trial[], risks: Risks): Run[] | undefined {
  if (alone.length === 0) return undefined;
  const [other] = failures
    .filter((failure) => !alone.includes(failure))
    .map((failure) => ({ failure, chance: chanceWithout(change, failure, risks) }))
    .sort((a, b) => a.chance - b.chance);
  const held = other ? [...alone, other.failure] : alone;
  const byChance = risks.flake ** alone.length * (other?.chance ?? 1);
  const odds = risks.rate / (1 - risks.rate) / byChance;
  if (held.length < 2 || (odds < ODDS_TO_PUT_OUT && alone.length < MOST_FAILURES_ALONE)) return undefined;
  return held.sort((a, b) => a.at - b.at).map(({ run }) => run);
}

/** The chance that a run would have failed even if this change is good. */
function chanceWithout(change: Change, { members, orphaned }: Trial, risks: Risks): number {
  if (orphaned) return 1;
  const others = members.filter((member) => member !== change && !isCleared(member));
  return 1 - others.reduce((passes, other) => passes * (1 - risks.of(other)), 1 - risks.flake);
}
