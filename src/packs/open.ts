import { createHash } from "node:crypto";
import { indexPack, readObject } from "isomorphic-git";
import type { GitObject, ObjectSource, Oid } from "../change/types.ts";
import { GateError, messageOf } from "../errors.ts";
import { memoryFs } from "./memory-fs.ts";

const GITDIR = "/git";
const PACK_FILE = "objects/pack/change.pack";
const HEADER_BYTES = 12;
const COUNT_OFFSET = 8;
const CHECKSUM_BYTES = 20;

const unusable = (fault: string, cause?: unknown): GateError =>
  new GateError("object_invalid", `The change pack ${fault}.`, "Get the pack again, and do not rely on this copy.", {
    cause,
  });

function damaged(cause: unknown): never {
  // An internal error of isomorphic-git wraps its cause in advice for that library's developers.
  const detail = (cause as { data?: { message?: string } }).data?.message ?? messageOf(cause);
  throw unusable(`is damaged: ${detail}`, cause);
}

const idOf = ({ type, bytes }: GitObject): Oid =>
  createHash("sha1").update(`${type} ${bytes.length}\0`).update(bytes).digest("hex");

/** Reads a pack in memory, without git. Whoever made it can leave an object out, but cannot pass one off as another. */
export async function openPack(bytes: Uint8Array): Promise<ObjectSource> {
  const pack = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const checksum = createHash("sha1").update(pack.subarray(0, -CHECKSUM_BYTES)).digest();
  if (pack.length < HEADER_BYTES + CHECKSUM_BYTES || !checksum.equals(pack.subarray(-CHECKSUM_BYTES))) {
    throw unusable("is cut short or damaged: its checksum does not match");
  }

  const repository = { fs: memoryFs(new Map([[`${GITDIR}/${PACK_FILE}`, pack]])), gitdir: GITDIR, cache: {} };
  const { oids } = await indexPack({ ...repository, dir: GITDIR, filepath: PACK_FILE }).catch(damaged);
  // The indexer passes over what it cannot resolve, such as a delta against an object from elsewhere.
  const declared = pack.readUInt32BE(COUNT_OFFSET);
  if (oids.length !== declared) throw unusable(`declares ${declared} objects, of which ${oids.length} can be read`);
  const held = new Set(oids);

  return {
    async read(oid) {
      if (!held.has(oid)) throw unusable(`lacks object ${oid}`);
      const { type, object } = await readObject({ ...repository, oid, format: "content" }).catch(damaged);
      const found = { type, bytes: Buffer.from(object as Uint8Array) } as GitObject;
      if (idOf(found) !== oid) throw unusable(`holds other content under the id ${oid}`);
      return found;
    },
  };
}
