import { setImmediate as nextTurn } from "node:timers/promises";
import type { Knex } from "knex";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import type { Head } from "../records/statements.ts";
import { batching, Pulse, Serial } from "../turns.ts";
import type { Bell } from "./bell.ts";
import type { Database } from "./database.ts";
import { atomically } from "./dialect.ts";
import { type Draft, decode, type Entry } from "./entries.ts";
import { storageError } from "./failure.ts";
import { filingOf } from "./filing.ts";
import { type Append, type Guard, type Outcome, writeGroup } from "./group.ts";
import * as sql from "./rows.ts";
import { type Loader, Reading, Shelves, shelfOf } from "./shelves.ts";

const POLL_MS = 1000;
const SWEEP_MS = 20_000;
const PAGE = 500;

/** A record takes a few turns of the event loop to reach its append. Waiting that long costs microseconds, and saves fsyncs. */
async function stragglers(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await nextTurn();
}

/**
 * The append-only, hash-chained record of everything, shared by all of the gate's processes.
 * Each follows its end, and decides from what it holds in memory; `append` then checks, under the write lock,
 * that nothing which the decision read has changed.
 */
export class Journal {
  /** Beats whenever entries arrive, from this process or another. */
  readonly pulse = new Pulse();
  /** Told of entries as they arrive, in order. `own` when this process wrote them. A listener must not throw. */
  readonly listeners = new Set<(entries: Entry[], own: boolean) => void>();
  readonly #db: Knex;
  readonly #bell: Bell;
  readonly #timers: NodeJS.Timeout[];
  readonly #shelves = new Shelves();
  /** Loading, following and writing take turns, so that a shelf neither misses an entry nor gets one twice. */
  readonly #serial = new Serial();
  #head: Head;

  static async open(database: Database, name: string): Promise<Journal> {
    return new Journal(database, name, await sql.readHead(database.knex));
  }

  private constructor(database: Database, name: string, head: Head) {
    this.#db = database.knex;
    this.#head = head;
    // Whoever next needs the journal is told of a failure.
    const follow = (): void => void this.catchUp().catch(() => {});
    this.#bell = database.bell(name, follow);
    this.#timers = [setInterval(follow, POLL_MS).unref(), setInterval(() => this.#shelves.sweep(), SWEEP_MS).unref()];
  }

  /** The last entry that this process knows of. */
  get head(): Head {
    return this.#head;
  }

  reading(): Reading {
    return new Reading(this.#shelves, this.#loader);
  }

  /** Takes in all that any process had committed before the call. */
  readonly catchUp: () => Promise<void> = batching<void, void>(
    (start) => this.#inTurn(start),
    async () => this.#follow(this.#db, await sql.readHead(this.#db)),
  );

  /** Writes all of the drafts or none. They are durable when this returns `appended`. */
  async append(drafts: Draft[], guards: Guard[] = []): Promise<Outcome> {
    if (drafts.length === 0) return "unchanged";
    const append: Append = { drafts, guards, outcome: "appended" };
    await this.#commit(append);
    return append.outcome;
  }

  /** Appends what `decide` drafts, deciding again for as long as what it read changes underneath it. */
  async decide(decide: (reading: Reading) => Promise<Draft[]>): Promise<Exclude<Outcome, "outdated">> {
    for (;;) {
      const reading = this.reading();
      const outcome = await this.append(await decide(reading), [reading]);
      if (outcome !== "outdated") return outcome;
    }
  }

  async has(id: string): Promise<boolean> {
    return (await this.#inTurn(() => sql.takenIds(this.#db, [id]))).length > 0;
  }

  /** The last entries of a topic that is too long to hold, newest first. */
  latest(name: string, limit: number, before = this.#head.seq + 1): Promise<Entry[]> {
    return this.#inTurn(async () => {
      const seqs = await sql.latestInTopic(this.#db, name, before, limit);
      const entries = await this.#entriesAt(seqs);
      return seqs.map((seq) => entries.get(seq) as Entry);
    });
  }

  /** The stored lines after `seq`, a page at a time. */
  linesAfter(seq: number, limit = PAGE): Promise<string[]> {
    return this.#inTurn(() => sql.linesAfter(this.#db, seq, limit));
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    await this.#bell.close();
    await this.#serial.run(async () => {});
  }

  #inTurn<T>(task: () => Promise<T>): Promise<T> {
    return this.#serial.run(task).catch((cause) => {
      throw storageError(cause);
    });
  }

  async #entriesAt(seqs: number[]): Promise<Map<number, Entry>> {
    const entries = new Map(seqs.map((seq) => [seq, this.#shelves.entryAt(seq)]));
    const absent = [...entries].filter(([, entry]) => !entry).map(([seq]) => seq);
    for (const entry of (await sql.linesAt(this.#db, absent)).map((line) => this.#shelves.intern(line))) {
      entries.set(entry.seq, entry);
    }
    const lost = absent.find((seq) => !entries.get(seq));
    if (lost === undefined) return entries as Map<number, Entry>;
    throw new GateError(
      "journal_broken",
      `Entry ${lost} is missing from the journal.`,
      "Restore the database from a backup.",
    );
  }

  readonly #loader: Loader = {
    topics: batching(
      (start) => this.#inTurn(start),
      async (lists: string[][]) => {
        const { topics } = this.#shelves;
        const loaded = new Map(
          lists
            .flat()
            .filter((name) => !topics.has(name))
            .map((name): [string, Entry[]] => [name, []]),
        );
        const rows = await sql.topicRows(this.#db, [...loaded.keys()], this.#head.seq);
        const entries = await this.#entriesAt(rows.map(({ seq }) => seq));
        for (const { name, seq } of rows) loaded.get(name)?.push(entries.get(seq) as Entry);
        for (const [name, content] of loaded) topics.set(name, shelfOf(content));
      },
    ),
    register: (name) =>
      this.#inTurn(async () => {
        if (this.#shelves.registers.has(name)) return;
        const rows = await sql.registerRows(this.#db, name);
        const entries = await this.#entriesAt(rows.map(({ seq }) => seq));
        const shelf = shelfOf(new Map(rows.map(({ key, seq }) => [key, entries.get(seq) as Entry])));
        // The table may be ahead of this process. Replaying what it already shows ends in the same state.
        const arrived = await this.#arrivals(this.#db, await sql.readHead(this.#db));
        this.#shelves.registers.set(name, shelf);
        this.#takeIn(arrived);
      }),
  };

  /** The entries from this process's head to `end`. There are none when the two are not on one chain. */
  async #arrivals(db: Knex, end: Head): Promise<{ entries?: Entry[]; head: Head }> {
    const entries: Entry[] = [];
    let head = this.#head;
    while (head.seq < end.seq) {
      const lines = await sql.linesAfter(db, head.seq, Math.min(PAGE, end.seq - head.seq));
      if (lines.length === 0) break;
      for (const line of lines) {
        const entry = decode(line);
        if (entry.prev !== head.hash) return { head: end };
        entries.push(entry);
        head = { seq: head.seq + 1, hash: sha256(line) };
      }
    }
    return head.hash === end.hash ? { entries, head } : { head: end };
  }

  /** A database that was replaced under a running gate is read afresh. The promoter notices, and stops landing. */
  #takeIn({ entries, head }: { entries?: Entry[]; head: Head }, own = false): void {
    if (entries?.length === 0) return;
    if (!entries) this.#shelves.sweep(true);
    for (const entry of entries ?? []) this.#shelves.file(entry, filingOf(entry));
    this.#head = head;
    this.pulse.beat();
    for (const listener of this.listeners) listener(entries ?? [], own);
  }

  async #follow(db: Knex, end: Head): Promise<void> {
    this.#takeIn(await this.#arrivals(db, end));
  }

  /** Appends that arrive together share one transaction, and so one fsync. */
  readonly #commit = batching(
    (start) => stragglers().then(() => this.#inTurn(start)),
    async (appends: Append[]) => {
      const written = await atomically(this.#db, async (trx) => {
        await this.#follow(trx, await sql.lockHead(trx));
        return writeGroup(trx, this.#head, appends);
      });
      this.#takeIn(written, true);
      if (written.entries.length > 0) this.#bell.ring();
    },
  );
}
