import { expectedCulprits, type Risks } from "./risk.ts";
import { type Change, isCleared, type Survey, type Trial } from "./survey.ts";

/** A set that is expected to hold this many culprits passes about half the time, and so tells the most. */
const EVEN_ODDS = 0.7;
/** A run or a lead that is expected to hold more culprits than this says little about any one member. */
const CROWDED = 1.5;
/** The risk that cleared changes take on, so that the run which lands them also tests others. */
const RIDERS = 0.4;
/** A change at least this likely to be a culprit is tested alone. */
const PRIME_SUSPECT = 0.6;
/** A change less likely than this to be a culprit is not worth even an idle runner to itself. */
const LONG_SHOT = 0.15;
const HALF = 0.5;

/**
 * Adaptive group testing. Nobody knows how many more runners will claim, so each run is the best one to add to those
 * in progress. The `accused` have failed enough, and are left out.
 */
export function nextGroup(survey: Survey, risks: Risks, accused: Set<Change>): Change[] | undefined {
  const changes = survey.changes.filter((change) => !accused.has(change));
  const isUntried = (change: Change) => !change.running.some((trial) => trial.lands > 0);
  if (survey.changes.every((change) => change.failures.length === 0) && changes.some(isUntried)) return changes;

  const telling = new Set(survey.running.filter(({ members }) => expectedCulprits(members, risks) <= CROWDED));
  const leads = risks.leads.filter((lead) => expectedCulprits(lead, risks) <= CROWDED);
  const inLead = new Set(leads.flat());
  const suspects = changes.filter((change) => !isCleared(change));
  const isIdle = (change: Change) => !change.running.some((trial) => telling.has(trial));
  const pool = suspects.filter(
    (change) => isIdle(change) && (!inLead.has(change) || risks.of(change) < risks.rate * 1),
  );
  const splits = leads
    .map((lead) =>
      split(
        lead.filter((c) => !pool.includes(c)),
        telling,
        risks,
      ),
    )
    .filter(({ half }) => half.length > 0);
  const deepest = splits.toSorted((a, b) => b.bitsLeft - a.bitsLeft);

  const alone = (least: number) =>
    suspects
      .filter((change) => risks.of(change) >= least && !change.running.some(({ members }) => members.length === 1))
      .sort((a, b) => risks.of(b) - risks.of(a))
      .slice(0, 1);
  const fromPool = take(pool, EVEN_ODDS, risks);
  const choices = [
    alone(PRIME_SUSPECT),
    landing(changes, pool, risks),
    pool[0]?.failures.length && expectedCulprits(pool, risks) > EVEN_ODDS ? fromPool : [],
    splits.find(({ untouched }) => untouched)?.half ?? [],
    fromPool,
    deepest[0]?.half ?? [],
    alone(LONG_SHOT),
  ];
  return choices.find((group) => group.length > 0);
}

/** The cleared changes, unless a run that can land some is in progress. They take riders unless that just failed. */
function landing(changes: Change[], pool: Change[], risks: Risks): Change[] {
  const cleared = changes.filter(isCleared);
  if (cleared.length === 0 || cleared.some((change) => change.running.some((trial) => trial.lands > 0))) return [];
  const failuresSincePass = (change: Change) =>
    change.failures.filter(({ at }) => at > (change.passes[0]?.at ?? -1)).length;
  const heldUp = cleared.some((change) => failuresSincePass(change) >= 2);
  return heldUp ? cleared : [...cleared, ...take(pool, RIDERS, risks)];
}

/** The oldest changes that together are expected to hold about this many culprits. */
function take(changes: Change[], culprits: number, risks: Risks): Change[] {
  let sum = 0;
  return changes.filter((change, i) => {
    sum += risks.of(change);
    return i === 0 || sum - risks.of(change) / 2 <= culprits;
  });
}

/**
 * Runs in progress divide a lead into cells, whose members they cannot tell apart. Taking half of every cell makes each
 * further run give one more bit of the culprit's position, all in the same round.
 */
function split(lead: Change[], telling: Set<Trial>, risks: Risks) {
  const cells = new Map<string, Change[]>();
  for (const change of lead) {
    const key = change.running
      .filter((trial) => telling.has(trial))
      .map(({ at }) => at)
      .join();
    const cell = cells.get(key) ?? [];
    cells.set(key, cell);
    cell.push(change);
  }
  const total = expectedCulprits(lead, risks);
  const half: Change[] = [];
  let bitsLeft = 0;
  for (const cell of cells.values()) {
    if (cell.length < 2) continue;
    const inCell = expectedCulprits(cell, risks);
    for (const change of cell) bitsLeft += risks.of(change) * Math.log2(inCell / risks.of(change));
    cell.sort((a, b) => risks.of(b) - risks.of(a));
    half.push(...take(cell.slice(0, -1), (inCell * HALF) / Math.max(1, total) ** 0.5, risks));
  }
  return { half: half.sort((a, b) => a.at - b.at), bitsLeft, untouched: cells.size === 1 && cells.has("") };
}
