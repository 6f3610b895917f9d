import { blame } from "./blame.ts";
import { findClash, nextPrefix } from "./clash.ts";
import { type Line, type Run, stepsAfter, testedCommit } from "./line.ts";
import { assess, type Risks } from "./risk.ts";
import { nextGroup } from "./search.ts";
import { type Change, isCleared, type Survey, survey, type Trial } from "./survey.ts";
import { isTipInDoubt, redRun, seekFix, tipFailures } from "./target.ts";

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
  const risks = assess(known);
  // The promoter is about to move the tip, and a run that started now could not land.
  if (toLand(known)) return undefined;

  const members = choose(known, risks);
  if (!members) return undefined;
  const checks = new Set((members.length > 0 ? members : known.changes).flatMap((change) => change.checks));
  if (members.length === 0) for (const check of failedChecks(known)) checks.add(check);
  return { members: members.map(({ id }) => id), checks: [...checks].sort() };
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

/** Why each waiting change waits, by id. */
export function explain(line: Line): Map<string, string> {
  const known = survey(line);
  const risks = assess(known);
  const landing = new Set(toLand(known)?.members);
  const suspected = new Set(risks.leads.flat());
  const isRed = redRun(known) !== undefined;
  const reason = (change: Change): string => {
    const smallest = Math.min(...change.running.map(({ members }) => members.length));
    if (landing.has(change)) return "passed, and about to land";
    if (change.running.length > 0)
      return smallest === 1 ? "being tested alone" : `being tested in a batch of ${smallest}`;
    if (isRed) return "the target fails its own checks";
    const { status } = blame(change, known, risks);
    if (status === "proven") return "failed alone, and about to be put out";
    if (status === "unwitnessed") return "failed alone; waiting for proof that the target passes";
    if (change.passes.length > 0) return "passed; waiting for a run that can land it";
    return suspected.has(change) ? "in a batch that failed; waiting for a smaller one" : "waiting for a runner";
  };
  return new Map(known.changes.map((change) => [change.id, reason(change)]));
}

/** The members of the next run: none to test the tip, and undefined if nothing is worth a runner. */
function choose(known: Survey, risks: Risks): Change[] | undefined {
  const tipTest = known.running.findLast(({ run }) => run.steps.length === 0 && run.onto === known.line.tip);
  const red = redRun(known);
  if (red) return seekFix(known, red);
  if (tipFailures(known).length > 0) return tipTest ? undefined : [];
  if (isTipInDoubt(known)) return [];

  const blamed = known.changes.map((change) => ({ change, ...blame(change, known, risks) }));
  const accused = new Set(blamed.filter(({ status }) => status !== "open").map(({ change }) => change));
  const clash = findClash(known);
  const group =
    clash && !clash.members.some((change) => accused.has(change))
      ? nextPrefix(clash, known)
      : nextGroup(known, risks, accused);
  if (group) return group;

  // A spare runner tests the tip, as the witness that a change which fails alone will need.
  const needsWitness =
    (blamed.some(({ status }) => status === "unwitnessed") && !tipTest) ||
    known.running.some(
      ({ at, members }) =>
        at > (tipTest?.at ?? -1) && members.length === 1 && members[0]?.failures.length && !isCleared(members[0]),
    );
  return needsWitness && !tipTest ? [] : undefined;
}

function failedChecks({ failures }: Survey): string[] {
  return failures.filter(({ members }) => members.length > 0).flatMap(({ run }) => run.failed);
}

/**
 * The passed run that lands the most. It waits for a larger one that it would spoil, but only for one that started
 * at about the same time, so that no stream of newer runs can hold it for ever.
 */
function toLand({ line, trials, running }: Survey): Trial | undefined {
  const latest = new Map(trials.map((trial) => [testedCommit(trial.run), trial]));
  const passed = [...latest.values()].filter(({ run, lands }) => run.outcome === "passed" && lands > 0);
  const [best] = passed.toSorted((a, b) => b.lands - a.lands);
  if (!best) return undefined;
  const horizon = Math.min(...passed.map(({ at }) => at)) + line.parallel;
  const isSpoiled = ({ run }: Trial) => stepsAfter(run, testedCommit(best.run)).length === 0;
  return running.some((trial) => trial.at < horizon && trial.lands > best.lands && isSpoiled(trial)) ? undefined : best;
}
