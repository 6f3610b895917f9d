import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { batching, Serial } from "../turns.ts";
import type { Bell } from "./bell.ts";

export const STALL_SECONDS = 4;
const CHANNEL = "gate_journal";
const PATROL_MS = 2000;
const RECONNECT_MS = 250;

/** The server's own time limits miss a writer that paused halfway through sending a statement or reading its answer. */
const EVICT_STALLED = `
  select pg_terminate_backend(pid) from pg_stat_activity
  where datname = current_database() and usename = current_user and application_name = 'gate'
    and backend_xid is not null and wait_event_type = 'Client' and state_change < now() - interval '${STALL_SECONDS}s'`;

/** LISTEN and NOTIFY, on a connection of its own, which it makes again whenever it is lost. */
export class PostgresBell implements Bell {
  readonly #id = randomUUID();
  readonly #closing = new AbortController();
  readonly #queries = new Serial();
  readonly #listening: Promise<void>;
  #client?: pg.Client;

  constructor(config: pg.ClientConfig, onRing: () => void) {
    this.#listening = this.#keepListening(config, onRing);
  }

  ring(): void {
    this.#notify().catch(() => {});
  }

  async close(): Promise<void> {
    await this.#queries.run(async () => this.#closing.abort());
    await this.#listening;
  }

  readonly #notify = batching<void, unknown>(
    (start) => this.#queries.run(start),
    async () => this.#client?.query(`notify ${CHANNEL}, '${this.#id}'`),
  );

  async #keepListening(config: pg.ClientConfig, onRing: () => void): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const client = new pg.Client(config);
      await this.#listen(client, onRing).catch(() => {});
      this.#client = undefined;
      await client.end();
      await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Ends by throwing, when the connection is lost or the bell is closed. */
  async #listen(client: pg.Client, onRing: () => void): Promise<never> {
    client.on("error", () => {}).on("notification", ({ payload }) => payload !== this.#id && onRing());
    await client.connect();
    // A ring need not survive a crash.
    await client.query(`set synchronous_commit = off; listen ${CHANNEL}`);
    this.#client = client;
    onRing();
    for (;;) {
      await sleep(PATROL_MS, undefined, { signal: this.#closing.signal });
      await this.#queries.run(() => client.query(EVICT_STALLED));
    }
  }
}
