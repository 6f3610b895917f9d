import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import knex, { type Knex } from "knex";
import { GateError, messageOf } from "../errors.ts";
import { type Bell, fileBell } from "./bell.ts";
import { MIGRATIONS } from "./migrations.ts";

export interface Database {
  knex: Knex;
  /** How this process, called `name`, wakes the others and is woken by them. */
  bell(name: string, onRing: () => void): Bell;
}

export const storageError = (cause: unknown): GateError =>
  cause instanceof GateError
    ? cause
    : new GateError(
        "storage_unavailable",
        // Knex puts the statement, values and all, before the driver's own words.
        `The database failed: ${messageOf(cause).split(" - ").at(-1)}`,
        "Send it again. If it keeps failing, an operator checks the database and its disk.",
        { cause },
      );

export function failStorage(cause: unknown): never {
  throw storageError(cause);
}

/** WAL's default of NORMAL can lose the last commits in a power cut, and it is reset on every connection. */
const PRAGMAS = "pragma busy_timeout = 30000; pragma journal_mode = wal; pragma synchronous = full";

/** Knex would print statements and their values. Every failure is thrown as well. */
const SILENT: Knex.Logger = { warn() {}, error() {} };

function openSqlite(file: string): Database {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const afterCreate = (connection: { exec(sql: string): void }, done: (error?: unknown) => void): void => {
    connection.exec(PRAGMAS);
    done();
  };
  return {
    knex: knex({
      client: "better-sqlite3",
      connection: { filename: file },
      useNullAsDefault: true,
      pool: { afterCreate },
      log: SILENT,
    }),
    bell: (name, onRing) => fileBell(`${file}-bells`, name, onRing),
  };
}

const MIGRATION_TRIES = 6;

async function migrate(db: Knex): Promise<void> {
  const migrationSource: Knex.MigrationSource<string> = {
    getMigrations: async () => Object.keys(MIGRATIONS),
    getMigrationName: (name) => name,
    getMigration: async (name) => ({ up: MIGRATIONS[name] as Knex.Migration["up"], down: async () => {} }),
  };
  // Processes that start together race to make the tables. The loser finds them made on its next try.
  for (let tries = 1; ; tries++) {
    try {
      return void (await db.migrate.latest({ migrationSource }));
    } catch (error) {
      if (tries === MIGRATION_TRIES) throw error;
      await sleep(50 * tries);
    }
  }
}

/** Opens the database that `location` names, and brings it up to date. */
export async function openDatabase(home: string, location: string): Promise<Database> {
  const database = openSqlite(resolve(home, location));
  try {
    await migrate(database.knex);
    return database;
  } catch (cause) {
    await database.knex.destroy();
    throw storageError(cause);
  }
}
