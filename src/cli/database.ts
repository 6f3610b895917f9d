import type { Database, Opening } from "../journal/database.ts";
import { Option } from "./commander.ts";

export interface Storage {
  home: string;
  database?: string;
}

export const databaseOption = (): Option =>
  new Option("--database <url>", "a SQLite file or a PostgreSQL URL, in place of the one in gate.yaml").env(
    "GATE_DATABASE",
  );

/** Does an operator's work on the gate's database, with no limit on its time. */
export async function onDatabase<T>(
  { home, database }: Storage,
  opening: Opening,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  const { openDatabase, withDatabase } = await import("../journal/database.ts");
  const location = database ?? (await import("../home/settings.ts")).readSettings(home).database;
  return withDatabase(openDatabase(home, location, { ...opening, patient: true }), work);
}
