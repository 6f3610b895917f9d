import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { NewObject } from "../change/merge-objects.ts";
import type { Oid } from "../change/types.ts";

// The format is described in gitformat-pack(5).
const TYPE = { commit: 1, tree: 2, blob: 3, tag: 4, delta: 7 };
const MOST_COPIED = 0xffffff;
const MOST_INSERTED = 0x7f;

/** Git's own default. It would break up a longer run of deltas when it packs them again. */
const MOST_DELTAS = 50;

/** Most objects are tiny, and setting zlib up with its defaults costs four times as much as compressing one. */
const LIGHT = { level: 1, memLevel: 2, windowBits: 10, chunkSize: 1024 };

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [0x80 | (value & 0x7f), ...varint(value >>> 7)];
}

function entryHeader(type: number, size: number): Buffer {
  const first = (type << 4) | (size & 0xf);
  return Buffer.from(size < 0x10 ? [first] : [0x80 | first, ...varint(size >>> 4)]);
}

function* copy(start: number, end: number): Iterable<Buffer> {
  for (let at = start; at < end; at += MOST_COPIED) {
    const instruction = Buffer.allocUnsafe(8).fill(0xff);
    instruction.writeUInt32LE(at, 1);
    instruction.writeUIntLE(Math.min(end - at, MOST_COPIED), 5, 3);
    yield instruction;
  }
}

function* insert(bytes: Buffer): Iterable<Buffer> {
  for (let at = 0; at < bytes.length; at += MOST_INSERTED) {
    const piece = bytes.subarray(at, at + MOST_INSERTED);
    yield Buffer.from([piece.length]);
    yield piece;
  }
}

function deltaOf(bytes: Buffer, { size, head, tail }: NonNullable<NewObject["like"]>): Buffer {
  return Buffer.concat([
    Buffer.from([...varint(size), ...varint(bytes.length)]),
    ...copy(0, head),
    ...insert(bytes.subarray(head, bytes.length - tail)),
    ...copy(size - tail, size),
  ]);
}

/**
 * A pack of a chain's objects. Each step rewrites the root tree for the sake of an entry or two, so a tree goes in as
 * a delta on its last version. A push then reuses these deltas, where it would otherwise search for them.
 */
export class ChainPack {
  readonly #entries: Buffer[] = [];
  /** How many deltas lead to each object. */
  readonly #depths = new Map<Oid, number>();

  add({ oid, type, bytes, like }: NewObject): void {
    if (this.#depths.has(oid)) return;
    const baseDepth = (like && this.#depths.get(like.oid)) ?? MOST_DELTAS;
    if (like && baseDepth < MOST_DELTAS && like.head + like.tail > bytes.length / 2) {
      const delta = deltaOf(bytes, like);
      this.#entries.push(
        entryHeader(TYPE.delta, delta.length),
        Buffer.from(like.oid, "hex"),
        deflateSync(delta, LIGHT),
      );
      this.#depths.set(oid, baseDepth + 1);
    } else {
      this.#entries.push(entryHeader(TYPE[type], bytes.length), deflateSync(bytes, LIGHT));
      this.#depths.set(oid, 0);
    }
  }

  bytes(): Buffer {
    const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0");
    header.writeUInt32BE(this.#depths.size, 8);
    const body = Buffer.concat([header, ...this.#entries]);
    return Buffer.concat([body, createHash("sha1").update(body).digest()]);
  }
}
