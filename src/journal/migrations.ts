import type { Knex } from "knex";

/** In order. A released migration is never edited: add another. */
export const MIGRATIONS: Record<string, (db: Knex) => Promise<void>> = {
  async "001-journal"(db) {
    await db.schema.createTable("journal", (table) => {
      table.integer("seq").primary();
      table.text("unique_id").unique();
      table.text("line").notNullable();
    });
    await db.schema.createTable("journal_head", (table) => {
      table.integer("seq").notNullable();
      table.text("hash").notNullable();
    });
    await db("journal_head").insert({ seq: 0, hash: "0".repeat(64) });

    // In SQLite an index table that is its own primary key takes half the writes.
    const compact = db.client.dialect === "sqlite3" ? "without rowid" : "";
    await db.raw(`create table topics (name text not null, seq integer not null, primary key (name, seq)) ${compact}`);
    await db.raw(
      `create table registers (name text not null, key text not null, seq integer not null, primary key (name, key)) ${compact}`,
    );

    await db.schema.createTable("leaders", (table) => {
      table.text("side").primary();
      table.text("slot");
      table.text("holder");
      table.integer("beat").notNullable().defaultTo(0);
    });
    await db("leaders").insert([{ side: "api" }, { side: "promoter" }]);

    await db.schema.createTable("memos", (table) => {
      table.text("topic").notNullable();
      table.text("key").notNullable();
      table.text("value").notNullable();
      table.primary(["topic", "key"]);
    });

    await db.schema.createTable("blobs", (table) => {
      table.text("digest").notNullable();
      table.text("kind").notNullable();
      table.integer("size").notNullable();
      table.text("stored_at").notNullable();
      table.primary(["digest", "kind"]);
    });
    await db.schema.createTable("blob_parts", (table) => {
      table.text("digest").notNullable();
      table.text("kind").notNullable();
      table.integer("part").notNullable();
      table.binary("bytes").notNullable();
      table.primary(["digest", "kind", "part"]);
    });
  },
};
