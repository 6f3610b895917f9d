import { mkdirSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { GateError, messageOf } from "../errors.ts";

/** A numbered folder that belongs to one living process, and to the next that starts after it has ended. */
export interface Slot {
  number: number;
  dir: string;
  /** Differs between machines, and between a home and a copy of it. */
  id: string;
  release(): void;
}

/** Node has no file locks, and SQLite has: the system lifts this one the moment its process dies, zombie or not. */
function lock(file: string): Sqlite.Database | undefined {
  const holder = new Sqlite(file, { timeout: 0 });
  try {
    return holder.exec("pragma journal_mode = memory; begin immediate");
  } catch (error) {
    holder.close();
    if (error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") return undefined;
    throw error;
  }
}

/** Takes the lowest free slot in `parent`. */
export function takeSlot(parent: string): Slot {
  try {
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    for (let number = 1; ; number++) {
      const dir = join(parent, String(number));
      const holder = lock(`${dir}.lock`);
      if (!holder) continue;
      const { ino, birthtimeMs } = statSync(`${dir}.lock`);
      return { number, dir, id: `${hostname()} ${ino} ${birthtimeMs}`, release: () => void holder.close() };
    }
  } catch (cause) {
    const remedy = "Let this account write that folder, and check that the disk has room.";
    throw new GateError("storage_unavailable", `Cannot work in ${parent}: ${messageOf(cause)}`, remedy, { cause });
  }
}
