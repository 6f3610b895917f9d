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

/** Follows lines through an edit: to where they now stand, or else to the lines that replaced them. */
export function lineFollower(old: string[], now: string[]): (lines: LineRange) => LineRange {
  // Code that is only indented afresh is the same code.
  const [before, after] = [old.map((line) => line.trim()), now.map((line) => line.trim())];
  const matches = lineMatcher()(before, after);
  /** For each count of old lines, how many of them are kept. */
  const keptAmong: number[] = [];
  for (const [count, [line]] of matches.entries()) while (keptAmong.length <= line) keptAmong.push(count);
  /** Where each text is in the new file, or null when it is there more than once. */
  const sole = new Map<string | undefined, number | null>();
  for (const [index, text] of after.entries()) sole.set(text, sole.has(text) ? null : index);

  return ([first, last]) => {
    const [from, to] = [keptAmong[first - 1] ?? matches.length, keptAmong[last] ?? matches.length];
    const length = last - first + 1;
    // A diff sees code that was moved past other code as removed.
    const start = to - from < length && last <= before.length ? sole.get(before[first - 1]) : undefined;
    if (typeof start === "number" && before.slice(first - 1, last).every((text, i) => after[start + i] === text))
      return [start + 1, start + length];
    const lineOf = (match: number): number => (matches[match]?.[1] ?? (match < 0 ? -1 : after.length)) + 1;
    if (to > from) return [lineOf(from), lineOf(to - 1)];
    return [lineOf(from - 1) + 1, Math.max(lineOf(from - 1) + 1, lineOf(to) - 1)];
  };
}
