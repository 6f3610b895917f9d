import { decode, type Entry } from "./entries.ts";
import type { Filing } from "./filing.ts";
import { inOrder, type Reader } from "./reader.ts";

interface Shelf<T> {
  content: T;
  /** Changes with the content, and when the shelf is dropped. */
  version: number;
  used: boolean;
}

export const shelfOf = <T>(content: T): Shelf<T> => ({ content, version: 0, used: true });

/** The topics and registers that are in use, held in memory and kept up to date as entries arrive. */
export class Shelves {
  readonly topics = new Map<string, Shelf<Entry[]>>();
  readonly registers = new Map<string, Shelf<Map<string, Entry>>>();
  /** One object for each entry, however many shelves hold it. */
  readonly #entries = new Map<number, WeakRef<Entry>>();

  entryAt(seq: number): Entry | undefined {
    return this.#entries.get(seq)?.deref();
  }

  intern(line: string): Entry {
    const entry = decode(line);
    this.#entries.set(entry.seq, new WeakRef(entry));
    return entry;
  }

  file(entry: Entry, { topics, set = [], clear = [] }: Filing): void {
    this.#entries.set(entry.seq, new WeakRef(entry));
    for (const name of topics) {
      const shelf = this.topics.get(name);
      if (!shelf) continue;
      shelf.content = [...shelf.content, entry];
      shelf.version++;
    }
    for (const [name, key] of clear) {
      const shelf = this.registers.get(name);
      if (shelf?.content.delete(key)) shelf.version++;
    }
    for (const [name, key] of set) {
      const shelf = this.registers.get(name);
      if (shelf?.content.set(key, entry)) shelf.version++;
    }
  }

  /** Drops what no one has used since the last sweep, so that memory follows the open work and not the journal. */
  sweep(everything = false): void {
    for (const shelves of [this.topics, this.registers]) {
      for (const [name, shelf] of shelves) {
        if (everything || !shelf.used) {
          shelf.version++;
          shelves.delete(name);
        }
        shelf.used = false;
      }
    }
    for (const [seq, entry] of this.#entries) if (everything || !entry.deref()) this.#entries.delete(seq);
  }
}

export interface Loader {
  topics(names: string[]): Promise<void>;
  register(name: string): Promise<void>;
}

/** A reader that remembers what it read, so that it can tell whether anything bearing on that has arrived since. */
export class Reading implements Reader {
  readonly #shelves: Shelves;
  readonly #load: Loader;
  readonly #seen: { name: string; shelf: Shelf<unknown>; version: number }[] = [];

  constructor(shelves: Shelves, load: Loader) {
    this.#shelves = shelves;
    this.#load = load;
  }

  async topics(names: string[]): Promise<Entry[]> {
    const { topics } = this.#shelves;
    while (!names.every((name) => topics.has(name))) await this.#load.topics(names);
    return inOrder(names.map((name) => this.#take(name, topics)));
  }

  async register(name: string): Promise<ReadonlyMap<string, Entry>> {
    const { registers } = this.#shelves;
    while (!registers.has(name)) await this.#load.register(name);
    return this.#take(name, registers);
  }

  /** `pending` names what entries that are about to be written will change. */
  isCurrent(pending?: ReadonlySet<string>): boolean {
    return this.#seen.every(({ name, shelf, version }) => {
      shelf.used = true;
      return shelf.version === version && !pending?.has(name);
    });
  }

  #take<T>(name: string, shelves: Map<string, Shelf<T>>): T {
    const shelf = shelves.get(name) as Shelf<T>;
    shelf.used = true;
    this.#seen.push({ name, shelf, version: shelf.version });
    return shelf.content;
  }
}
