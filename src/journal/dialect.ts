import type { Knex } from "knex";

/** Knex would print statements and their values. Every failure is thrown as well. */
export const SILENT: Knex.Logger = { warn() {}, error() {} };

export const isSqlite = (db: Knex): boolean => db.client.dialect === "sqlite3";

export const tablesOf = (db: Knex): Promise<string[]> =>
  isSqlite(db)
    ? db("sqlite_master").where({ type: "table" }).pluck("name")
    : db("pg_tables").whereRaw("schemaname = current_schema()").pluck("tablename");

/** A transaction. When a full disk has ended it already, knex would report the failed rollback and not the disk. */
export async function atomically<T>(db: Knex, work: (trx: Knex) => Promise<T>): Promise<T> {
  let failure: unknown;
  const noting = (cause: unknown): never => {
    failure ??= cause;
    throw failure;
  };
  return db.transaction((trx) => work(trx).catch(noting)).catch(noting);
}

/** Reads the database as it stood at one moment, while others go on writing. */
export const inSnapshot = <T>(db: Knex, work: (trx: Knex) => Promise<T>): Promise<T> =>
  atomically(db, async (trx) => {
    if (!isSqlite(db)) await trx.raw("set transaction isolation level repeatable read, read only");
    return work(trx);
  });
