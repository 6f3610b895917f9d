import { type Change, isCleared, type Survey, type Trial } from "./survey.ts";

/** With no history, one change in 40 is taken to break a check, and one run in 100 to fail for no reason. */
const PRIOR = { changes: 20, breaking: 0.5, runs: 20, flaky: 0.2 };
/** History counts as this many changes at most, so that a bad day is noticed after a good month. */
const MEMORY = 200;
const PASSES_OF_BELIEF = 6;

/** What the runs so far say about who breaks the checks. */
export interface Risks {
  /** The chance that a change about which nothing is known is a culprit. */
  rate: number;
  /** The chance that a run with no culprit fails. */
  flake: number;
  /** Sets of changes that each hold a culprit, flakes aside. Smallest first, and none contains another. */
  leads: Change[][];
  /** The chance that this change is a culprit. */
  of(change: Change): number;
}

export function assess(survey: Survey): Risks {
  const leads = findLeads(survey.failures);
  const rate = breakingRate(survey, leads);
  const flake = flakeRate(survey);
  const odds = survey.changes.map((change) => (isCleared(change) ? 0 : rate / (1 - rate)));
  weigh(odds, leads, flake);
  return { rate, flake, leads, of: (change) => chance(odds[change.at] ?? 0) };
}

/** How many culprits these changes are expected to hold. */
export function expectedCulprits(changes: Change[], risks: Risks): number {
  return changes.reduce((sum, change) => sum + risks.of(change), 0);
}

/** The first of these changes, at least one, that together are expected to hold about this many culprits. */
export function takeUpTo(changes: Change[], culprits: number, risks: Risks): Change[] {
  let sum = 0;
  const end = changes.findIndex((change) => {
    sum += risks.of(change);
    return sum - risks.of(change) / 2 > culprits;
  });
  return end < 0 ? changes : changes.slice(0, Math.max(1, end));
}

const chance = (odds: number) => odds / (1 + odds);

/** A failure says nothing new when it holds all the suspects of a narrower one. */
function findLeads(failures: Trial[]): Change[][] {
  const suspectSets = failures
    .filter((failure) => !failure.orphaned)
    .map((failure) => failure.members.filter((change) => !isCleared(change)))
    .filter((suspects) => suspects.length > 0)
    .sort((a, b) => a.length - b.length);
  const leads: Change[][] = [];
  const startingWith = new Map<Change | undefined, Change[][]>();
  for (const suspects of suspectSets) {
    const held = new Set(suspects);
    if (suspects.some((first) => startingWith.get(first)?.some((lead) => lead.every((c) => held.has(c))))) continue;
    leads.push(suspects);
    startingWith.set(suspects[0], [...(startingWith.get(suspects[0]) ?? []), suspects]);
  }
  return leads;
}

/** The rate that predicts as many culprits as history and the leads imply at that rate, found by bisection. */
function breakingRate({ line, changes }: Survey, leads: Change[][]): number {
  const counted = new Set<Change>();
  const sizes: number[] = [];
  for (const lead of leads) {
    // Leads that overlap are most likely about the same culprit.
    if (lead.some((change) => counted.has(change))) continue;
    for (const change of lead) counted.add(change);
    sizes.push(lead.length);
  }
  const { landed, putOut } = line.recent;
  const weight = Math.min(1, MEMORY / (landed + putOut));
  const seen = PRIOR.changes + weight * (landed + putOut) + changes.filter(isCleared).length + counted.size;
  let [low, high] = [0, 1];
  for (let step = 0; step < 14; step++) {
    const rate = (low + high) / 2;
    const inLeads = sizes.reduce((sum, size) => sum + (size * rate) / (1 - (1 - rate) ** size), 0);
    if (PRIOR.breaking + weight * putOut + inLeads > rate * seen) low = rate;
    else high = rate;
  }
  return (low + high) / 2;
}

/** A failure was a flake if every member has since landed or passed. */
function flakeRate({ trials, failures }: Survey): number {
  const flakes = failures.filter(
    ({ at, members, orphaned }) => !orphaned && members.every((change) => change.passes.some((pass) => pass.at > at)),
  ).length;
  const passes = trials.filter(({ run }) => run.outcome === "passed").length;
  return (PRIOR.flaky + flakes) / (PRIOR.runs + flakes + passes);
}

/**
 * Belief propagation. A lead multiplies a member's odds by how unlikely the failure would be without it, which
 * depends on what the other leads say of the other members, so the factors are revised a few times.
 */
function weigh(odds: number[], leads: Change[][], flake: number): void {
  const links = leads.map((lead) => lead.map(({ at }) => ({ at, factor: 1, without: 0 })));
  for (let pass = 0; pass < PASSES_OF_BELIEF; pass++) {
    for (const lead of links) {
      let passes = 1 - flake;
      for (const link of lead) {
        link.without = (odds[link.at] ?? 0) / link.factor;
        passes /= 1 + link.without;
      }
      for (const link of lead) {
        link.factor = 1 / (1 - passes * (1 + link.without));
        odds[link.at] = link.without * link.factor;
      }
    }
  }
}
