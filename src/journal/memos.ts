import type { Knex } from "knex";
import { failStorage } from "./failure.ts";

/** Durable working notes, such as what has been sent to whom. They decide nothing, so they stay out of the journal. */
export class Memos<T> {
  readonly #db: Knex;
  readonly #topic: string;

  constructor(db: Knex, topic: string) {
    this.#db = db;
    this.#topic = topic;
  }

  async get(key: string): Promise<T | undefined> {
    const row = await this.#rows({ key }).first("value").catch(failStorage);
    return row && JSON.parse(row.value);
  }

  async all(): Promise<Map<string, T>> {
    const rows: { key: string; value: string }[] = await this.#rows().select("key", "value").catch(failStorage);
    return new Map(rows.map(({ key, value }) => [key, JSON.parse(value)]));
  }

  async set(key: string, value: T): Promise<void> {
    await this.#db("memos")
      .insert({ topic: this.#topic, key, value: JSON.stringify(value) })
      .onConflict(["topic", "key"])
      .merge()
      .catch(failStorage);
  }

  async delete(key: string): Promise<void> {
    await this.#rows({ key }).delete().catch(failStorage);
  }

  #rows(where = {}): Knex.QueryBuilder {
    return this.#db("memos").where({ topic: this.#topic, ...where });
  }
}
