import type { Knex } from "knex";
import { isSqlite } from "./dialect.ts";
import { GENESIS } from "./entries.ts";

async function createTables(db: Knex): Promise<void> {
  // An index table that is its own primary key takes half the writes, and names compared as bytes take less time.
  const [name, bytes, compact] = isSqlite(db) ? ["text", "blob", "without rowid"] : ['text collate "C"', "bytea", ""];
  const tables = [
    `journal (seq integer primary key, unique_id ${name} unique, line text not null)`,
    "journal_head (seq integer not null, hash text not null)",
    `topics (name ${name} not null, seq integer not null, primary key (name, seq)) ${compact}`,
    `registers (name ${name} not null, key ${name} not null, seq integer not null, primary key (name, key)) ${compact}`,
    "leaders (side text primary key, slot text, holder text, beat integer not null default 0)",
    `memos (topic ${name} not null, key ${name} not null, value text not null, primary key (topic, key))`,
    // A blob has no size until all of its parts are there.
    `blobs (digest ${name} not null, kind text not null, size integer, stored_at ${name} not null, primary key (digest, kind))`,
    `blob_parts (digest ${name} not null, kind text not null, part integer not null, bytes ${bytes} not null, primary key (digest, kind, part))`,
  ];
  for (const table of tables) await db.raw(`create table ${table}`);
  await db("journal_head").insert(GENESIS);
  await db("leaders").insert([{ side: "api" }, { side: "promoter" }]);
}

/** In order. A released migration is never edited: add another. */
export const MIGRATIONS: ((db: Knex) => Promise<void>)[] = [createTables];
