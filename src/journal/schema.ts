import { setTimeout as sleep } from "node:timers/promises";
import { GateError } from "../errors.ts";
import type { Database } from "./database.ts";
import { atomically, isSqlite, tablesOf } from "./dialect.ts";
import { MIGRATIONS } from "./migrations.ts";

const TRIES = 6;

/** How many migrations it has had. This only reads, and refuses what this gate must not write to. */
export async function versionOf({ knex, name }: Database): Promise<number> {
  const tables = await tablesOf(knex);
  if (tables.length === 0) return 0;
  if (!tables.includes("gate_schema")) {
    const remedy = "Nothing was changed. Give the gate a database of its own.";
    throw new GateError("config_invalid", `${name} is not a gate's database: it holds other tables.`, remedy);
  }
  const { version } = await knex("gate_schema").first("version");
  if (version <= MIGRATIONS.length) return version;
  throw new GateError(
    "config_invalid",
    `${name} was written by a newer version of the gate: its schema is ${version}, and this one knows ${MIGRATIONS.length}.`,
    "Nothing was changed. Upgrade the gate, or restore a backup from before the upgrade.",
  );
}

/** One transaction, so a crash leaves no lock and no half-made table. It opens with a write that only one can win. */
async function upgrade({ knex }: Database, from: number): Promise<void> {
  if (isSqlite(knex)) await knex.raw("pragma journal_mode = wal");
  await atomically(knex, async (trx) => {
    if (from === 0) {
      await trx.raw("create table gate_schema (version integer not null)");
      await trx("gate_schema").insert({ version: 0 });
    }
    const won = await trx("gate_schema").where({ version: from }).update({ version: MIGRATIONS.length });
    if (won) for (const migration of MIGRATIONS.slice(from)) await migration(trx);
  });
}

/** Processes that start together race to make the tables. The loser finds them made on its next try. */
export async function migrate(database: Database): Promise<void> {
  for (let tries = 1; ; tries++) {
    const version = await versionOf(database);
    if (version === MIGRATIONS.length) return;
    await upgrade(database, version).catch((error) => (tries < TRIES ? sleep(20 * tries) : Promise.reject(error)));
  }
}
