import { closeSync, openSync, readSync } from "node:fs";
import { decode, type Entry, GENESIS } from "../journal/entries.ts";
import { filingOf } from "../journal/filing.ts";
import type { Head } from "../records/statements.ts";
import type { Link } from "./chain.ts";
import type { Folder } from "./folder.ts";
import type { Past } from "./past.ts";

const RECENT_BYTES = 1024 * 1024;

/**
 * An export's journal, under indexes rebuilt from its lines. Only places are kept for good: an entry that has not been
 * used lately is read from the file again, so memory does not follow what the entries hold.
 */
export class Archive implements Past {
  head: Head = GENESIS;
  readonly repositories = new Set<string>();
  readonly #file: number;
  /** By seq, the offset at which each line ends. */
  readonly #ends = [0];
  readonly #topics = new Map<string, number[]>();
  #recent = { entries: new Map<number, Entry>(), bytes: 0 };
  #earlier = new Map<number, Entry>();

  constructor(folder: Folder) {
    this.#file = openSync(folder.journal, "r");
  }

  /** For questions. It checks the chain, and no signature. */
  static async of(folder: Folder): Promise<Archive> {
    const archive = new Archive(folder);
    for await (const link of folder.links()) archive.add(link);
    return archive;
  }

  /** How much of the file has been added. */
  get bytes(): number {
    return this.#end(this.head.seq);
  }

  add({ entry, line, head }: Link): void {
    this.#ends.push(this.bytes + line.length + 1);
    this.head = head;
    this.#keep(entry);
    if (entry.kind === "policy") this.repositories.add(entry.repository);
    for (const name of filingOf(entry).topics) {
      const seqs = this.#topics.get(name);
      if (seqs) seqs.push(entry.seq);
      else this.#topics.set(name, [entry.seq]);
    }
  }

  entryAt(seq: number): Entry {
    return this.#recent.entries.get(seq) ?? this.#keep(this.#earlier.get(seq) ?? decode(this.#text(seq - 1, seq)));
  }

  async latest(topic: string, limit: number, before: number): Promise<Entry[]> {
    const seqs = this.#topics.get(topic)?.filter((seq) => seq < before) ?? [];
    return seqs
      .slice(-limit)
      .reverse()
      .map((seq) => this.entryAt(seq));
  }

  async linesAfter(seq: number, limit: number): Promise<string[]> {
    return seq < this.head.seq ? this.#text(seq, Math.min(seq + limit, this.head.seq)).split("\n") : [];
  }

  close(): void {
    closeSync(this.#file);
  }

  #end(seq: number): number {
    return this.#ends[seq] as number;
  }

  #text(after: number, through: number): string {
    const bytes = Buffer.alloc(this.#end(through) - this.#end(after) - 1);
    readSync(this.#file, bytes, { position: this.#end(after) });
    return bytes.toString();
  }

  #keep(entry: Entry): Entry {
    if (this.#recent.bytes > RECENT_BYTES) {
      this.#earlier = this.#recent.entries;
      this.#recent = { entries: new Map(), bytes: 0 };
    }
    this.#recent.entries.set(entry.seq, entry);
    this.#recent.bytes += this.#end(entry.seq) - this.#end(entry.seq - 1);
    return entry;
  }
}
