import { join } from "node:path";
import type { Side } from "../home/gate-keys.ts";
import type { Home } from "../home/home.ts";
import { Blobs } from "../journal/blobs.ts";
import { type Database, openDatabase } from "../journal/database.ts";
import { Journal } from "../journal/journal.ts";
import { Leadership } from "../journal/leadership.ts";
import { takeSlot } from "../journal/slot.ts";
import { createLog, type Log } from "../log.ts";
import { Board } from "./board.ts";
import { ConfigLog } from "./config-log.ts";
import { Mirrors } from "./mirrors.ts";
import { Situations, type Trust } from "./situation.ts";

/** What one of the gate's processes works from. The API has one, and the promoter another. */
export interface Ledger {
  /** The gate's id. */
  id: string;
  home: Home;
  log: Log;
  database: Database;
  journal: Journal;
  /** Whether this process is the one of its side that acts. The journal's pulse beats when it becomes so. */
  leadership: Leadership;
  artifacts: Blobs;
  packs: Blobs;
  configs: ConfigLog;
  situations: Situations;
  board: Board;
  mirrors: Mirrors;
  close(): Promise<void>;
}

export interface LedgerOptions {
  home: Home;
  side: Side;
  /** In place of the one in gate.yaml. */
  database?: string;
  trusts?: Trust;
}

/** An edit to policy/ or keys/ reaches waiting changes within this time, even when no call prompts a look. */
const CONFIG_POLL_MS = 500;

export async function openLedger({
  home,
  side,
  database: location,
  trusts = async () => true,
}: LedgerOptions): Promise<Ledger> {
  const log = createLog(side);
  const database = await openDatabase(home.dir, location ?? home.settings.database);
  const slot = takeSlot(join(home.dir, "data", side));
  const journal = await Journal.open(database, `${side}-${slot.number}`);
  const configs = new ConfigLog(home, journal, side, log);
  const mirrors = new Mirrors(home.dir, side, slot.dir);
  await configs.current();
  const onGain = (): void => {
    log.info({ slot: slot.number }, "leading");
    journal.pulse.beat();
  };
  const leadership = await Leadership.stand(database.knex, { side, slot: slot.id, onGain });
  const poll = setInterval(() => configs.current().catch(() => {}), CONFIG_POLL_MS).unref();
  return {
    id: home.settings.id,
    home,
    log,
    database,
    journal,
    leadership,
    artifacts: new Blobs(database.knex, "artifact"),
    packs: new Blobs(database.knex, "pack"),
    configs,
    situations: new Situations(configs, trusts),
    board: new Board(journal),
    mirrors,
    async close() {
      clearInterval(poll);
      await mirrors.close();
      await leadership.close();
      await journal.close();
      await database.knex.destroy();
      slot.release();
    },
  };
}
