import { existsSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { GateError } from "../errors.ts";
import type { Head } from "../records/statements.ts";
import { copyDatabase } from "./copy.ts";
import { type Database, openDatabase, withDatabase } from "./database.ts";

/** Writes a SQLite file that holds all of `source` as it stood at one moment. `file` appears only once it is whole. */
export async function backUp(source: Database, file: string): Promise<Head> {
  if (existsSync(file)) throw new GateError("bad_input", `${file} exists already.`, "Give the backup a new name.");
  const draft = `${file}.${process.pid}.partial`;
  try {
    const head = await withDatabase(openDatabase(".", draft), async (backup) => {
      // With no log beside it, it is one file, and can be read from a disk that is not writable.
      await backup.knex.raw("pragma journal_mode = delete");
      return copyDatabase(source, backup);
    });
    await rename(draft, file);
    const folder = await open(dirname(file));
    await folder.sync().finally(() => folder.close());
    return head;
  } finally {
    await rm(draft, { force: true });
  }
}
