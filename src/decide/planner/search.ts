import { expectedCulprits, type Risks, takeUpTo } from "./risk.ts";
import { halve } from "./split.ts";
import { type Change, isCleared, isSameChain, type Survey } from "./survey.ts";

/** A set that is expected to hold this many culprits passes about half the time, and so tells the most. */
const EVEN_ODDS = 0.7;
/** A run or a lead that is expected to hold more culprits than this says little about any one member. */
const CROWDED = 1.5;
/** The risk that cleared changes take on, so that the run which lands them also tests others. */
const RIDERS = 0.6;
/** After this many failed runs, cleared changes take on no more riders. */
const PATIENCE = 2;
/** Chances of being a culprit: one that is tested alone at once, one that is bet on, and one too small to test alone. */
const PRIME_SUSPECT = 0.9;
const LIKELY_GOOD = 0.3;
const NEGLIGIBLE = 0.05;

/**
 * Adaptive group testing among `changes`. Nobody knows how many more runners will claim, so each run is the best one
 * to add to those in progress.
 */
export function nextGroup(changes: Change[], survey: Survey, risks: Risks): Change[] | undefined {
  const nothingFailed = survey.changes.every((change) => change.failures.length === 0);
  const isOnItsWay = (change: Change) => [...change.running, ...change.passes].some((trial) => trial.lands > 0);
  if (nothingFailed && !changes.every(isOnItsWay)) return changes;

  const couldLand = survey.trials.filter((trial) => trial.lands > 0);
  for (const group of candidates(changes, survey, risks, nothingFailed)) {
    if (group.length > 0 && !couldLand.some(({ members }) => isSameChain(members, group))) return group;
  }
  return undefined;
}

/** Runs worth making, the most urgent first. */
function* candidates(changes: Change[], survey: Survey, risks: Risks, nothingFailed: boolean): Generator<Change[]> {
  const culpritsIn = (group: Change[]) => expectedCulprits(group, risks);
  const telling = new Set(survey.running.filter(({ members }) => culpritsIn(members) <= CROWDED));
  const leads = risks.leads.filter((lead) => culpritsIn(lead) <= CROWDED);
  const inLead = new Set(leads.flat());
  const suspects = changes.filter((change) => !isCleared(change));
  const unknown = suspects.filter((change) => !inLead.has(change));
  const untested = unknown.filter((change) => !change.running.some((trial) => telling.has(trial)));
  const nextUntested = takeUpTo(untested, EVEN_ODDS, risks);
  if (nothingFailed) {
    // Only a batch that will probably fail is hedged.
    yield nextUntested;
    return;
  }

  // Lone runs go first, so that a pass among the rest can witness that the target was green when they failed.
  const lastInLead = new Set(leads.filter((lead) => lead.length === 1).flat());
  for (const change of suspects) if (lastInLead.has(change) || risks.of(change) >= PRIME_SUSPECT) yield [change];
  yield landing(changes.filter(isCleared), untested, risks);

  // Every culprit should be on its way to being found before any gets a second runner. Newcomers queue behind that.
  if (untested[0]?.failures.length && culpritsIn(untested) > EVEN_ODDS) yield nextUntested;
  const splits = leads.map((lead) => halve(lead, telling, risks));
  for (const { half, isUntouched } of splits) if (isUntouched) yield half;
  yield nextUntested;
  for (const { half } of splits.toSorted((a, b) => b.bitsLeft - a.bitsLeft)) yield half;

  // Runners that would be idle bet on the likely outcome, and then hedge against the others.
  const likelyGood = changes.filter((change) => risks.of(change) < LIKELY_GOOD);
  if (culpritsIn(likelyGood) <= EVEN_ODDS && survey.running.every(({ lands }) => lands < likelyGood.length)) {
    yield likelyGood;
  }
  const doubtful = suspects.filter((change) => inLead.has(change) && risks.of(change) >= NEGLIGIBLE);
  for (const change of doubtful.sort((a, b) => risks.of(b) - risks.of(a))) yield [change];
  const hedge = halve(unknown, telling, risks);
  if (hedge.bitsLeft >= NEGLIGIBLE) yield hedge.half;
}

/** A run to land the cleared changes, unless one is in progress. */
function landing(cleared: Change[], untested: Change[], risks: Risks): Change[] {
  if (cleared.length === 0 || cleared.some((change) => change.running.some((trial) => trial.lands > 0))) return [];
  const isHeldUp = ({ failures, passes }: Change) =>
    failures.filter(({ at }) => at > (passes[0]?.at ?? -1)).length >= PATIENCE;
  return cleared.some(isHeldUp) ? cleared : [...cleared, ...takeUpTo(untested, RIDERS, risks)];
}
