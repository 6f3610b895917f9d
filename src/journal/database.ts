import { resolve } from "node:path";
import type { Knex } from "knex";
import { GateError } from "../errors.ts";
import type { Bell } from "./bell.ts";
import { driverWords } from "./failure.ts";
import { migrate, versionOf } from "./schema.ts";

export interface Database {
  knex: Knex;
  /** For messages. It holds no password. */
  name: string;
  /** How this process, called `name`, wakes the others and is woken by them. */
  bell(name: string, onRing: () => void): Bell;
}

export interface Opening {
  /** Refuse to make a new database. */
  existing?: boolean;
  /** Lift the time limits, for an operator's long transaction. */
  patient?: boolean;
}

/** Each driver is loaded only when it is used. */
async function connect(home: string, location: string, opening: Opening): Promise<Database> {
  const [, scheme = "", rest = location] = /^([a-z][\w+.-]+):(.*)$/i.exec(location) ?? [];
  if (/^postgres(ql)?$/i.test(scheme)) return (await import("./postgres.ts")).connectPostgres(location, opening);
  // What is mistyped may hold a password, so it is neither repeated nor made a file's name.
  if ((scheme && scheme !== "sqlite3") || /\bpassword=|:.*@/.test(rest)) {
    const remedy = "Give the path of a SQLite file, sqlite3:PATH, or postgres://USER@HOST/DATABASE";
    throw new GateError("config_invalid", "The database is not one that the gate can use.", remedy);
  }
  const { connectSqlite } = await import("./sqlite.ts");
  return connectSqlite(resolve(home, rest), scheme ? "sqlite3" : "better-sqlite3", opening);
}

/** Opens the database that `location` names, and brings it up to date. One that it refuses is not written to. */
export async function openDatabase(home: string, location: string, opening: Opening = {}): Promise<Database> {
  const database = await connect(home, location, opening);
  try {
    if (opening.existing && (await versionOf(database)) === 0) {
      throw new GateError("not_found", `${database.name} holds no journal.`, "Check that it is the right database.");
    }
    await migrate(database);
    return database;
  } catch (cause) {
    await database.knex.destroy();
    if (cause instanceof GateError) throw cause;
    const remedy = "Check that it is the gate's database, that this account may use it, and that its disk has room.";
    throw new GateError("storage_unavailable", `Cannot open ${database.name}: ${driverWords(cause)}`, remedy);
  }
}

/** Opens a database for one piece of work. */
export async function withDatabase<T>(
  opening: Promise<Database>,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  const database = await opening;
  return work(database).finally(() => database.knex.destroy());
}
