import { createHash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Knex } from "knex";
import { sha256 } from "../digest.ts";
import { atomically } from "./dialect.ts";
import { failStorage } from "./failure.ts";

const PART_BYTES = 1024 * 1024;

/** Bytes that are known to have this digest, and need not be in memory. */
export interface Content {
  digest: string;
  size: number;
  slice(start: number, end: number): Promise<Buffer>;
}

/** Bytes by their SHA-256, in the database, so that every replica has them: artifacts, or change packs. */
export class Blobs {
  readonly #db: Knex;
  readonly #kind: "artifact" | "pack";

  constructor(db: Knex, kind: "artifact" | "pack") {
    this.#db = db;
    this.#kind = kind;
  }

  put(bytes: Buffer): Promise<{ digest: string; created: boolean }> {
    return this.store({ digest: sha256(bytes), size: bytes.length, slice: async (...at) => bytes.subarray(...at) });
  }

  /** Durable on return. A stored copy that has been damaged is replaced. */
  async store(content: Content): Promise<{ digest: string; created: boolean }> {
    const { digest } = content;
    const stored_at = new Date().toISOString();
    // Renewed first, so that it cannot expire between being found and being cited.
    const isListed = await this.#db("blobs")
      .where({ digest, kind: this.#kind })
      .update({ stored_at })
      .catch(failStorage);
    if (isListed && (await this.isIntact(digest))) return { digest, created: false };
    await this.#write(content, stored_at).catch(failStorage);
    return { digest, created: true };
  }

  async sizeOf(digest: string): Promise<number | undefined> {
    const row = await this.#db("blobs").where({ digest, kind: this.#kind }).first("size").catch(failStorage);
    return row?.size ?? undefined;
  }

  /** The stored bytes from `start` on, a part at a time. Nothing checks them against the digest. */
  async *read(digest: string, start = 0): AsyncGenerator<Buffer> {
    const size = (await this.sizeOf(digest)) ?? 0;
    for (let part = Math.floor(start / PART_BYTES); part * PART_BYTES < size; part++) {
      // SQLite answers without returning to the event loop.
      if (part > 0) await nextTurn();
      const row = await this.#db("blob_parts")
        .where({ digest, kind: this.#kind, part })
        .first("bytes")
        .catch(failStorage);
      if (!row) return;
      yield row.bytes.subarray(Math.max(0, start - part * PART_BYTES));
    }
  }

  async isIntact(digest: string): Promise<boolean> {
    if ((await this.sizeOf(digest)) === undefined) return false;
    const hash = createHash("sha256");
    for await (const part of this.read(digest)) hash.update(part);
    return hash.digest("hex") === digest;
  }

  /** Each part is a transaction of its own, so that records pass between them. The size goes in with the last. */
  async #write({ digest, size, slice }: Content, stored_at: string): Promise<void> {
    const key = { digest, kind: this.#kind };
    const last = Math.max(0, Math.ceil(size / PART_BYTES) - 1);
    for (let part = 0; part <= last; part++) {
      if (part > 0) await nextTurn();
      const bytes = await slice(part * PART_BYTES, Math.min(size, (part + 1) * PART_BYTES));
      await atomically(this.#db, async (trx) => {
        await trx("blobs")
          .insert({ ...key, stored_at, ...(part === last && { size }) })
          .onConflict(["digest", "kind"])
          .merge();
        await trx("blob_parts")
          .insert({ ...key, part, bytes })
          .onConflict(["digest", "kind", "part"])
          .merge();
      });
    }
  }
}
