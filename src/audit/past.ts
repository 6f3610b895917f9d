import { setImmediate as nextTurn } from "node:timers/promises";
import { decode, type Entry } from "../journal/entries.ts";
import type { Reader } from "../journal/reader.ts";
import type { Head } from "../records/statements.ts";

/** What an audit reads: a running gate's journal, or an export. */
export interface Past {
  head: Head;
  /** The last entries of a topic, newest first. */
  latest(topic: string, limit: number, before: number): Promise<Entry[]>;
  linesAfter(seq: number, limit: number): Promise<string[]>;
}

const PAGE = 250;
const ALL = 2 ** 31 - 1;
const KIND = '"kind":"';

/** The journal's topics as they stood just before entry `seq`. It leaves nothing in a running gate's memory. */
export const readerBefore = (past: Past, seq: number): Reader => ({
  async topics(names) {
    const lists = await Promise.all(names.map((name) => past.latest(name, ALL, seq)));
    return [...new Map(lists.flat().map((entry) => [entry.seq, entry])).values()].sort((a, b) => a.seq - b.seq);
  },
  register: (name) => Promise.reject(new Error(`The register ${name} holds only the present.`)),
});

/** The stored lines, oldest first. Other work gets a turn between pages. */
export async function* pagesOf(past: Past, after = 0, through = past.head.seq): AsyncGenerator<string[]> {
  for (let seq = after; seq < through; seq += PAGE) {
    const lines = await past.linesAfter(seq, Math.min(PAGE, through - seq));
    if (lines.length === 0) return;
    yield lines;
    await nextTurn();
  }
}

/** A test of a stored line that costs less than decoding it. It may let too much through, but never too little. */
export type Sieve = (line: string) => boolean;

/** A line's own kind is the first that it gives. */
export function ofKinds(...kinds: string[]): Sieve {
  return (line) => {
    const start = line.indexOf(KIND) + KIND.length;
    return kinds.includes(line.slice(start, line.indexOf('"', start)));
  };
}

export async function* oldestFirst(past: Past, sieve: Sieve, after = 0): AsyncGenerator<Entry> {
  for await (const lines of pagesOf(past, after)) yield* lines.filter(sieve).map(decode);
}

export async function* newestFirst(
  past: Past,
  sieve: Sieve,
  after = 0,
  through = past.head.seq,
): AsyncGenerator<Entry> {
  for (let end = through; end > after; end -= PAGE) {
    const start = Math.max(after, end - PAGE);
    yield* (await past.linesAfter(start, end - start)).filter(sieve).map(decode).reverse();
    await nextTurn();
  }
}
