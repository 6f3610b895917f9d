import { expectedCulprits, type Risks, takeUpTo } from "./risk.ts";
import type { Change, Trial } from "./survey.ts";

export interface Split {
  /** What to test next, in line order. Empty if the runs in progress already tell every suspect from every other. */
  half: Change[];
  /** How much will still be unknown of the culprit's position when those runs have finished. */
  bitsLeft: number;
  /** None of those runs holds any of the suspects. */
  isUntouched: boolean;
}

/**
 * The runs in progress divide the suspects into cells, whose members they cannot tell apart. Taking half of every cell
 * makes each further run give one more bit of the culprit's position: three runners find one in eight in a single
 * round, and a lone runner bisects.
 */
export function halve(suspects: Change[], inProgress: Set<Trial>, risks: Risks): Split {
  const cells = new Map<string, Change[]>();
  for (const change of suspects) {
    const key = change.running.map((trial) => (inProgress.has(trial) ? `${trial.at} ` : "")).join("");
    const cell = cells.get(key) ?? [];
    cell.push(change);
    cells.set(key, cell);
  }

  // Where there may be several culprits, less than half makes for even odds.
  const share = 0.5 / Math.max(1, expectedCulprits(suspects, risks));
  const parts: Change[][] = [];
  let bitsLeft = 0;
  for (const cell of cells.values()) {
    const culprits = expectedCulprits(cell, risks);
    for (const change of cell) bitsLeft += risks.of(change) * Math.log2(culprits / risks.of(change));
    cell.sort((a, b) => risks.of(b) - risks.of(a));
    parts.push(takeUpTo(cell.slice(0, -1), culprits * share, risks));
  }
  return { half: parts.flat().sort((a, b) => a.at - b.at), bitsLeft, isUntouched: cells.size === 1 && cells.has("") };
}
