import type { Oid } from "../change/types.ts";
import type { Mirror } from "./mirror.ts";

/** The parents of each commit that `tip` holds and `floor` does not, oldest first. A floor that is gone bounds nothing. */
export async function graphBetween({ git }: Mirror, floor: Oid, tip: Oid): Promise<Map<Oid, Oid[]>> {
  const args = ["rev-list", "--parents", "--topo-order", "--reverse", "--ignore-missing", tip, `^${floor}`, "--"];
  const lines = (await git.run(args)).stdout.toString().split("\n").slice(0, -1);
  return new Map(lines.map((line) => [line.slice(0, 40), line.split(" ").slice(1)]));
}

/** Adds a pack whose trees may name blobs that the mirror lacks. Only for a borrowed mirror, which is thrown away. */
export async function addPack({ git }: Mirror, pack: Buffer): Promise<void> {
  await git.run(["index-pack", "--stdin"], { input: pack });
}
