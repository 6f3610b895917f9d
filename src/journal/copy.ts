import type { Knex } from "knex";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import type { Head } from "../records/statements.ts";
import type { Database } from "./database.ts";
import { atomically, inSnapshot } from "./dialect.ts";
import { decode, GENESIS, uniqueIdOf } from "./entries.ts";
import { failStorage } from "./failure.ts";
import { filingOf } from "./filing.ts";
import { watchLeaders } from "./leadership.ts";
import * as sql from "./rows.ts";

/** Work on a whole database. Each is one transaction, and checks the chain as it goes. */

const PAGE = 500;

const broken = (seq: number): GateError =>
  new GateError(
    "journal_broken",
    `The journal's chain is broken at entry ${seq}: it, or the one before, is missing or has been altered.`,
    "Nothing was changed. Keep the database as evidence, and restore a backup.",
  );

function rowAfter(head: Head, line: string): sql.Row | undefined {
  try {
    const entry = decode(line);
    if (entry.prev !== head.hash || entry.seq !== head.seq + 1) return undefined;
    return { seq: entry.seq, line, unique: uniqueIdOf(entry), filing: filingOf(entry) };
  } catch {
    return undefined;
  }
}

/** Hands over the whole journal, a page at a time, with indexes derived afresh. Returns its head. */
async function replay(db: Knex, take: (rows: sql.Row[], head: Head) => Promise<void>): Promise<Head> {
  let head = GENESIS;
  for (;;) {
    const rows: sql.Row[] = [];
    for (const line of await sql.linesAfter(db, head.seq, PAGE)) {
      const row = rowAfter(head, line);
      if (!row) throw broken(head.seq + 1);
      rows.push(row);
      head = { seq: row.seq, hash: sha256(line) };
    }
    if (rows.length === 0) break;
    await take(rows, head);
  }
  if ((await sql.readHead(db)).hash !== head.hash) throw broken(head.seq + 1);
  return head;
}

/** Copies a table in the order of its key, `page` rows at a time. */
async function copyTable(from: Knex, to: Knex, table: string, key: string[], page: number): Promise<void> {
  const first = (): Knex.QueryBuilder => from(table).orderBy(key).limit(page);
  for (let rows = await first(); rows.length > 0; ) {
    await to(table).insert(rows);
    const last = rows.at(-1);
    rows = await first().whereRaw(
      `(${key}) > (${key.map(() => "?")})`,
      key.map((column) => last[column]),
    );
  }
}

/** Copies a database, which may be in use, into an empty one. Returns the head of the copy. */
export function copyDatabase(
  source: Database,
  destination: Database,
  beforeCommit?: (head: Head, copy: Knex) => Promise<void>,
): Promise<Head> {
  return atomically(destination.knex, async (to) => {
    if ((await sql.lockHead(to)).seq > 0) {
      const remedy = "Nothing was changed. Give an empty database, or set this one aside first.";
      throw new GateError("bad_input", `${destination.name} holds a journal already.`, remedy);
    }
    const head = await inSnapshot(source.knex, async (from) => {
      await copyTable(from, to, "memos", ["topic", "key"], 200);
      await copyTable(from, to, "blobs", ["digest", "kind"], 200);
      await copyTable(from, to, "blob_parts", ["digest", "kind", "part"], 8);
      return replay(from, (rows, head) => sql.writeRows(to, rows, head));
    });
    await beforeCommit?.(head, to);
    return head;
  }).catch(failStorage);
}

/** A copy that is to replace its source, and so must miss nothing. What was written is read back before it counts. */
export async function moveDatabase(source: Database, destination: Database): Promise<Head> {
  const isInUse = await watchLeaders(source.knex).catch(failStorage);
  return copyDatabase(source, destination, async (head, copy) => {
    await replay(copy, async () => {});
    if (!(await isInUse()) && (await sql.readHead(source.knex)).hash === head.hash) return;
    const remedy = "Nothing was copied. Stop the gate, then run this again.";
    throw new GateError("bad_input", `A gate is still writing to ${source.name}`, remedy);
  });
}

/** Rebuilds the topics and registers from the journal. */
export const reindex = ({ knex }: Database): Promise<Head> =>
  atomically(knex, async (trx) => {
    await sql.lockHead(trx);
    for (const table of ["topics", "registers"]) await trx(table).delete();
    return replay(trx, (rows) => sql.writeIndexes(trx, rows));
  }).catch(failStorage);
