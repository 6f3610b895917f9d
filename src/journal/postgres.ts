import { readFileSync } from "node:fs";
import { Socket } from "node:net";
import knex, { type Knex } from "knex";
import type { Client, ClientConfig } from "pg";
import { GateError, messageOf } from "../errors.ts";
import type { Database, Opening } from "./database.ts";
import { SILENT } from "./dialect.ts";
import { PostgresBell, STALL_SECONDS } from "./postgres-bell.ts";

const CONNECT_MS = 5000;
const SILENCE_MS = 40_000;

/** Whatever the server's defaults are: a commit is on disk when it returns, and a statement sees earlier commits. */
const DURABLE = "set synchronous_commit = on; set default_transaction_isolation = 'read committed';";
/** A process that pauses while it holds the write lock loses its session, well before the others tire of waiting. */
const PROMPT = `set idle_in_transaction_session_timeout = '${STALL_SECONDS}s'; set lock_timeout = '15s'; set statement_timeout = '30s'`;

function passwordIn(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file)).replace(/[\r\n]+$/, "");
  } catch (cause) {
    const remedy = "Correct GATE_DATABASE_PASSWORD_FILE, or let this account read the file.";
    throw new GateError("config_invalid", `Cannot read the database's password: ${messageOf(cause)}`, remedy);
  }
}

function urlOf(location: string): URL {
  const url = URL.canParse(location) ? new URL(location) : undefined;
  // An unescaped / ? or # in a password would put the rest of it where messages show it.
  if (!url || !location.includes("://") || url.hash || url.pathname.includes("@") || /^\?[^=]*@/.test(url.search)) {
    const remedy =
      "Write postgres://USER@HOST:PORT/DATABASE, and name a file that holds the password in GATE_DATABASE_PASSWORD_FILE.";
    throw new GateError("config_invalid", "The PostgreSQL URL cannot be read.", remedy);
  }
  const file = process.env.GATE_DATABASE_PASSWORD_FILE;
  if (file) url.searchParams.set("password", passwordIn(file));
  return url;
}

/** A server that has vanished sends no reset, and a query would wait for it for ever. */
function impatientSocket(): Socket {
  const socket = new Socket();
  return socket.setTimeout(SILENCE_MS, () => socket.destroy(new Error("the server does not answer")));
}

export function connectPostgres(location: string, { patient }: Opening): Database {
  const url = urlOf(location);
  const connection: ClientConfig = {
    connectionString: url.href,
    application_name: patient ? "gate operator" : "gate",
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    stream: patient ? undefined : impatientSocket,
  };
  const afterCreate = (client: Client, done: (error?: unknown) => void): void =>
    client.query(patient ? DURABLE : DURABLE + PROMPT, done);
  return {
    knex: knex({
      client: "pg",
      connection: connection as Knex.PgConnectionConfig,
      pool: { min: 0, max: 6, afterCreate },
      acquireConnectionTimeout: 20_000,
      log: SILENT,
    }),
    name: `postgres://${url.host}${url.pathname}`,
    bell: (_, onRing) => new PostgresBell(connection, onRing),
  };
}
