import { join } from "node:path";
import type { Side } from "../home/gate-keys.ts";
import type { Home } from "../home/home.ts";
import { shrinkWhenIdle } from "../idle.ts";
import { Blobs } from "../journal/blobs.ts";
import { type Database, openDatabase } from "../journal/database.ts";
import { Journal } from "../journal/journal.ts";
import { Leadership } from "../journal/leadership.ts";
import { type Slot, takeSlot } from "../journal/slot.ts";
import { createLog, type Log } from "../log.ts";
import { entryLogger } from "../monitoring/entry-log.ts";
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
  /** This process's own folder. */
  slot: Slot;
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

type Closer = () => unknown;

async function assemble(
  { home, side, database: location, trusts = async () => true }: LedgerOptions,
  onClose: (closer: Closer) => void,
): Promise<Omit<Ledger, "close">> {
  const log = createLog(side);
  const slot = takeSlot(join(home.dir, "data", side));
  onClose(() => slot.release());
  const database = await openDatabase(home.dir, location ?? home.settings.database);
  onClose(() => database.knex.destroy());
  const journal = await Journal.open(database, `${side}-${slot.number}`);
  onClose(() => journal.close());
  journal.listeners.add(entryLogger(log));

  const configs = new ConfigLog(home, journal, side, log);
  await configs.current();
  const onGain = (): void => {
    log.info({ slot: slot.number }, "leading");
    journal.pulse.beat();
  };
  const leadership = await Leadership.stand(database.knex, { side, slot: slot.id, onGain });
  onClose(() => leadership.close());
  const mirrors = new Mirrors(home.dir, side, slot.dir);
  onClose(() => mirrors.close());
  const poll = setInterval(() => configs.current().catch(() => {}), CONFIG_POLL_MS).unref();
  const shrinking = shrinkWhenIdle(journal.pulse);
  onClose(() => [poll, shrinking].forEach(clearInterval));

  return {
    id: home.settings.id,
    home,
    log,
    database,
    slot,
    journal,
    leadership,
    artifacts: new Blobs(database.knex, "artifact"),
    packs: new Blobs(database.knex, "pack"),
    configs,
    situations: new Situations(configs, trusts),
    board: new Board(journal),
    mirrors,
  };
}

/** It closes in the reverse order: every git has ended before leadership is handed over, and the slot goes last. */
export async function openLedger(options: LedgerOptions): Promise<Ledger> {
  const closers: Closer[] = [];
  const close = async (): Promise<void> => {
    for (const closer of closers.splice(0).reverse()) await closer();
  };
  try {
    return { ...(await assemble(options, (closer) => closers.push(closer))), close };
  } catch (error) {
    await close();
    throw error;
  }
}
