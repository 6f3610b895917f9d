import { createHash } from "node:crypto";
import type { Knex } from "knex";
import { sha256 } from "../digest.ts";
import { failStorage } from "./failure.ts";

const PART_BYTES = 1024 * 1024;

/** Bytes by their SHA-256, in the database, so that every replica has them: artifacts, or change packs. */
export class Blobs {
  readonly #db: Knex;
  readonly #kind: "artifact" | "pack";

  constructor(db: Knex, kind: "artifact" | "pack") {
    this.#db = db;
    this.#kind = kind;
  }

  /** Durable on return. A stored copy that has been damaged is replaced. */
  async put(bytes: Buffer): Promise<{ digest: string; created: boolean }> {
    const key = { digest: sha256(bytes), kind: this.#kind };
    const stored_at = new Date().toISOString();
    const known = await this.isIntact(key.digest);
    const write = async (trx: Knex): Promise<void> => {
      await trx("blobs")
        .insert({ ...key, size: bytes.length, stored_at })
        .onConflict(["digest", "kind"])
        .merge();
      if (known) return;
      await trx("blob_parts").where(key).delete();
      for (let part = 0; part * PART_BYTES < bytes.length; part++) {
        await trx("blob_parts").insert({
          ...key,
          part,
          bytes: bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES),
        });
      }
    };
    await this.#db.transaction(write).catch(failStorage);
    return { digest: key.digest, created: !known };
  }

  async sizeOf(digest: string): Promise<number | undefined> {
    return (await this.#db("blobs").where({ digest, kind: this.#kind }).first("size").catch(failStorage))?.size;
  }

  /** The stored bytes from `start` on, a part at a time. Nothing checks them against the digest. */
  async *read(digest: string, start = 0): AsyncGenerator<Buffer> {
    const size = (await this.sizeOf(digest)) ?? 0;
    for (let part = Math.floor(start / PART_BYTES); part * PART_BYTES < size; part++) {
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
}
