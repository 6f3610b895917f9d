import { diffArrays } from "diff";

/** A line that an edit leaves alone, by its index on each side. */
export type Match = [old: number, now: number];

/** Counted in comparisons and not in time, so that every machine shows the same diff. */
const STEPS_PER_CHANGE = 20_000_000;
const STEPS_PER_FILE = 4_000_000;
/** What a file still gets once others have used up the change's share. It is enough for an ordinary edit. */
const STEPS_PER_LINE = 8;

const GIVE_UP = Symbol("too many comparisons");

/** Finds the unchanged lines of one change's files. For a pair that is too hard it finds none: all are replaced. */
export function lineMatcher(): (before: string[], after: string[]) => Match[] {
  let spent = 0;
  return (before, after) => {
    // A line that is on one side only cannot match. Leaving those out makes a rewrite as cheap as a small edit.
    const [olds, news] = [alsoIn(before, after), alsoIn(after, before)];
    const share = Math.max(0, Math.min(STEPS_PER_FILE, STEPS_PER_CHANGE - spent));
    const steps = share + STEPS_PER_LINE * (olds.length + news.length);
    const limit = spent + steps;
    const comparator = (old: number, now: number): boolean => {
      if (++spent > limit) throw GIVE_UP;
      return before[old] === after[now];
    };
    try {
      const matches: Match[] = [];
      let [i, j] = [0, 0];
      for (const { added, removed, count } of diffArrays(olds, news, { comparator })) {
        if (added) j += count;
        else if (removed) i += count;
        else for (let n = 0; n < count; n++) matches.push([olds[i++] as number, news[j++] as number]);
      }
      return matches;
    } catch (error) {
      if (error === GIVE_UP) return [];
      throw error;
    }
  };
}

function alsoIn(lines: string[], others: string[]): number[] {
  const known = new Set(others);
  return [...lines.keys()].filter((index) => known.has(lines[index] as string));
}
