import { lineMatcher } from "../change/matching-lines.ts";
import type { LineRange } from "../change/types.ts";

/** Where a finding is, in one revision's candidate. */
export interface Place {
  path: string;
  lines?: LineRange;
}

/** What became of a file from one revision to the next. */
export interface Move {
  path: string;
  /** Its content is not what it was. */
  edited: boolean;
  /** Absent when an edited file cannot be compared line by line. */
  follow?: (lines: LineRange) => LineRange;
}

/** How many lines lie between two ranges. */
export const gapBetween = ([a, b]: LineRange, [c, d]: LineRange): number => Math.max(0, c - b, a - d);

export const spellLines = ([first, last]: LineRange): string => (first === last ? `${first}` : `${first}-${last}`);

export function moved({ lines }: Place, { path, edited, follow }: Move): Place {
  return { path, lines: edited ? lines && follow?.(lines) : lines };
}

/** Where a block of lines starts, if the file has it exactly once. */
function soleStartOf(block: string[], lines: string[]): number | undefined {
  const starts = [...lines.keys()].filter((start) => lines[start] === block[0]);
  const whole = starts.slice(0, 100).filter((start) => block.every((line, i) => lines[start + i] === line));
  return whole.length === 1 ? whole[0] : undefined;
}

/** Follows lines through an edit: to where they now stand, or else to the lines that replaced them. */
export function lineFollower(old: string[], now: string[]): (lines: LineRange) => LineRange {
  // Code that is only indented afresh is the same code.
  const [before, after] = [old.map((line) => line.trim()), now.map((line) => line.trim())];
  const matches = lineMatcher()(before, after);
  return ([first, last]) => {
    const kept = matches.filter(([line]) => line >= first - 1 && line < last).map(([, line]) => line + 1);
    const block = before.slice(first - 1, last);
    // A diff sees code that was moved past other code as removed.
    const start = kept.length < block.length ? soleStartOf(block, after) : undefined;
    if (start !== undefined) return [start + 1, start + block.length];
    if (kept.length > 0) return [kept[0] as number, kept.at(-1) as number];
    const from = (matches.findLast(([line]) => line < first - 1)?.[1] ?? -1) + 2;
    const to = matches.find(([line]) => line >= last)?.[1] ?? after.length;
    return [from, Math.max(from, to)];
  };
}
