import type { Entry } from "./entries.ts";

/** The journal by its indexes. The gate reads its database this way, and the verifier an export. */
export interface Reader {
  /** The entries under any of these topics, each once, in order. */
  topics(names: string[]): Promise<Entry[]>;
  register(name: string): Promise<ReadonlyMap<string, Entry>>;
}

export const inOrder = (lists: Entry[][]): Entry[] =>
  lists.length === 1 ? (lists[0] ?? []) : [...new Set(lists.flat())].sort((a, b) => a.seq - b.seq);
