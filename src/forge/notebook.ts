import type { Knex } from "knex";
import { Memos } from "../journal/memos.ts";

/** Memos that only the leading API writes, so that it can read them from memory. It opens them anew for each term. */
export class Notebook<T> {
  readonly #memos: Memos<T>;
  readonly #notes: Map<string, T>;

  static async open<T>(db: Knex, topic: string): Promise<Notebook<T>> {
    const memos = new Memos<T>(db, topic);
    return new Notebook(memos, await memos.all());
  }

  private constructor(memos: Memos<T>, notes: Map<string, T>) {
    this.#memos = memos;
    this.#notes = notes;
  }

  get notes(): ReadonlyMap<string, T> {
    return this.#notes;
  }

  /** Durable when this returns. */
  async set(key: string, note: T): Promise<void> {
    await this.#memos.set(key, note);
    this.#notes.set(key, note);
  }

  async delete(key: string): Promise<void> {
    if (!this.#notes.has(key)) return;
    await this.#memos.delete(key);
    this.#notes.delete(key);
  }
}
