import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import knex from "knex";
import { GateError, messageOf } from "../errors.ts";
import { fileBell } from "./bell.ts";
import type { Database, Opening } from "./database.ts";
import { SILENT } from "./dialect.ts";

/**
 * These are reset on every connection. With a write-ahead log, `synchronous` below `full` can lose the last commits in
 * a power cut, and so can macOS without `fullfsync`.
 */
const PRAGMAS = ["busy_timeout = 10000", "synchronous = full", "fullfsync = on", "journal_size_limit = 67108864"]
  .map((pragma) => `pragma ${pragma};`)
  .join("");

type Done = (error?: unknown) => void;
type Connection = { exec(sql: string, done?: Done): void };

const SET_UP = {
  "better-sqlite3"(connection: Connection, done: Done): void {
    connection.exec(PRAGMAS);
    done();
  },
  sqlite3: (connection: Connection, done: Done): void => connection.exec(PRAGMAS, done),
};

/** A folder that is set-group-id and group-writable is one that the API's account and the promoter's share. */
const isShared = (dir: string): boolean => (statSync(dir).mode & 0o2020) === 0o2020;

/** The file holds verdicts that other reviewers may not see. SQLite gives its log the same mode. */
function createPrivately(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
    if (isShared(dirname(file))) chmodSync(file, 0o660);
  } catch (cause) {
    if (existsSync(file)) return;
    const remedy = "Let this account write that folder, and check that the disk has room.";
    throw new GateError("storage_unavailable", `Cannot create ${file}: ${messageOf(cause)}`, remedy);
  }
}

function assertInstalled(driver: string): void {
  try {
    createRequire(import.meta.url).resolve(driver);
  } catch {
    const remedy = `Install it beside the gate, with npm install ${driver}, or name the file without "${driver}:".`;
    throw new GateError("config_invalid", `The ${driver} driver is not installed.`, remedy);
  }
}

export function connectSqlite(file: string, driver: keyof typeof SET_UP, { existing }: Opening): Database {
  assertInstalled(driver);
  if (!existing) createPrivately(file);
  else if (!existsSync(file)) throw new GateError("not_found", `There is no ${file}`, "Check the path.");
  return {
    knex: knex({
      client: driver,
      connection: { filename: file },
      useNullAsDefault: true,
      pool: { afterCreate: SET_UP[driver] },
      log: SILENT,
    }),
    name: file,
    bell: (name, onRing) => fileBell(`${file}-bells`, isShared(dirname(file)), name, onRing),
  };
}
