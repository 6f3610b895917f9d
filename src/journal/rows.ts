import type { Knex } from "knex";
import type { Head } from "../records/statements.ts";
import type { Filing } from "./filing.ts";

/** The journal's SQL. */

export interface Row {
  seq: number;
  line: string;
  unique?: string;
  filing: Filing;
}

/** Few enough values for one statement in any database. */
const CHUNK = 1000;

async function inChunks<T, R>(items: T[], work: (chunk: T[]) => PromiseLike<R[]>): Promise<R[]> {
  const results: R[][] = [];
  for (let i = 0; i < items.length; i += CHUNK) results.push(await work(items.slice(i, i + CHUNK)));
  return results.flat();
}

/** Knex writes many rows for SQLite as a union of selects, which is slow and capped at 500. */
async function insert(db: Knex, into: string, rows: (string | number | null)[][], suffix = ""): Promise<void> {
  await inChunks(rows, async (chunk) => {
    const values = chunk.map((row) => `(${row.map(() => "?")})`);
    await db.raw(`insert into ${into} values ${values} ${suffix}`, chunk.flat());
    return [];
  });
}

export const readHead = (db: Knex): Promise<Head> => db("journal_head").first("seq", "hash");

/** Takes the one write lock, which is held until the transaction ends, and returns the head. */
export async function lockHead(trx: Knex): Promise<Head> {
  const [head] = await trx("journal_head")
    .update({ seq: trx.ref("seq") })
    .returning(["seq", "hash"]);
  return head;
}

export const linesAfter = (db: Knex, seq: number, limit: number): Promise<string[]> =>
  db("journal").where("seq", ">", seq).orderBy("seq").limit(limit).pluck("line");

export const linesAt = (db: Knex, seqs: number[]): Promise<string[]> =>
  inChunks(seqs, (chunk) => db("journal").whereIn("seq", chunk).pluck("line"));

export const takenIds = (db: Knex, ids: string[]): Promise<string[]> =>
  inChunks(ids, (chunk) => db("journal").whereIn("unique_id", chunk).pluck("unique_id"));

export const topicRows = (db: Knex, names: string[], upTo: number): Promise<{ name: string; seq: number }[]> =>
  inChunks(names, (chunk) => db("topics").whereIn("name", chunk).where("seq", "<=", upTo).orderBy(["name", "seq"]));

export const latestInTopic = (db: Knex, name: string, before: number, limit: number): Promise<number[]> =>
  db("topics").where({ name }).where("seq", "<", before).orderBy("seq", "desc").limit(limit).pluck("seq");

export const registerRows = (db: Knex, name: string): Promise<{ key: string; seq: number }[]> =>
  db("registers").where({ name }).orderBy("seq").select("key", "seq");

async function writeRegisters(trx: Knex, rows: Row[]): Promise<void> {
  const registers = new Map<string, Map<string, number | null>>();
  const note = ([name, key]: [string, string], seq: number | null): unknown =>
    registers.set(name, (registers.get(name) ?? new Map()).set(key, seq));
  for (const { seq, filing } of rows) {
    for (const slot of filing.clear ?? []) note(slot, null);
    for (const slot of filing.set ?? []) note(slot, seq);
  }
  for (const [name, slots] of registers) {
    const cleared = [...slots].filter(([, seq]) => seq === null).map(([key]) => key);
    const kept = [...slots].filter(([, seq]) => seq !== null).map((slot) => [name, ...slot]);
    await inChunks(cleared, async (keys) => [await trx("registers").where({ name }).whereIn("key", keys).delete()]);
    await insert(trx, "registers (name, key, seq)", kept, "on conflict (name, key) do update set seq = excluded.seq");
  }
}

export async function writeIndexes(trx: Knex, rows: Row[]): Promise<void> {
  await insert(
    trx,
    "topics (name, seq)",
    rows.flatMap(({ seq, filing }) => filing.topics.map((name) => [name, seq])),
  );
  await writeRegisters(trx, rows);
}

/** Writes entries with their indexes, and moves the head. The caller holds the lock. */
export async function writeRows(trx: Knex, rows: Row[], head: Head): Promise<void> {
  await insert(
    trx,
    "journal (seq, unique_id, line)",
    rows.map(({ seq, unique, line }) => [seq, unique ?? null, line]),
  );
  await writeIndexes(trx, rows);
  await trx("journal_head").update(head);
}
