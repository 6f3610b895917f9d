import { isBinary, isRegular, linesOf, sidesOf } from "../change/content.ts";
import { nameFromBytes } from "../change/names.ts";
import type { Edit, Oid } from "../change/types.ts";
import { sizeOf } from "./changes-blobs.ts";
import type { Mirror } from "./mirror.ts";

/** Beyond this size a file is generated, and its lines are not worth following. */
const FOLLOWED_BYTES = 2 * 1024 * 1024;

const RAW_LINE = /:(\d{6}) (\d{6}) (\w{40}) (\w{40}) (?:R\d+\0([^\0]+)|[A-Z])\0([^\0]+)\0/g;

/** What differs between two commits, by the path in the first. A renamed file's edit has its new path. */
export async function editsWithRenames({ git }: Mirror, from: Oid, to: Oid): Promise<Map<string, Edit>> {
  const { stdout } = await git.run([
    "diff-tree",
    "-r",
    "-z",
    "--find-renames",
    "-l200",
    "--diff-filter=a",
    from,
    to,
    "--",
  ]);
  const nameOf = (raw: string): string => nameFromBytes(Buffer.from(raw, "latin1"));
  return new Map(
    Array.from(stdout.toString("latin1").matchAll(RAW_LINE), (match) => {
      const [, oldMode = "", newMode = "", oldBlob = "", newBlob = "", oldPath, path = ""] = match;
      return [nameOf(oldPath ?? path), { path: nameOf(path), oldMode, newMode, oldBlob, newBlob }];
    }),
  );
}

/** The lines of both sides, when each is text of a modest size. */
export async function bothTexts(mirror: Mirror, edit: Edit): Promise<[old: string[], now: string[]] | undefined> {
  for (const side of sidesOf(edit))
    if (!isRegular(side.mode) || (await sizeOf(mirror, side)) > FOLLOWED_BYTES) return undefined;
  const [old, now] = await Promise.all([mirror.objects.read(edit.oldBlob), mirror.objects.read(edit.newBlob)]);
  return isBinary(old.bytes) || isBinary(now.bytes) ? undefined : [linesOf(old.bytes), linesOf(now.bytes)];
}
