import type { Oid } from "../change/types.ts";
import type { Mirror } from "./mirror.ts";

/** Versions of one tree sort next to each other, so a narrow search finds their deltas at a fraction of the cost. */
const PACK_OBJECTS = ["pack-objects", "--stdout", "--quiet", "--delta-base-offset", "--window=2", "--compression=1"];

/** A pack of exactly these objects, which needs no others to be read. It fails if the mirror lacks one. */
export async function packOf({ git }: Mirror, oids: Iterable<Oid>): Promise<Buffer> {
  const { stdout } = await git.run(PACK_OBJECTS, { input: Array.from(oids, (oid) => `${oid}\n`).join("") });
  return stdout;
}
