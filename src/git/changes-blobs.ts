import {
  contentOf,
  hasBlob,
  isBinary,
  kindOfBinary,
  linesOf,
  type Side,
  SNIFFED_BYTES,
  sidesOf,
} from "../change/content.ts";
import type { Edit, Measure } from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import type { LineCounts } from "./changes-numstat.ts";
import type { Mirror } from "./mirror.ts";
import { gitFailed } from "./run.ts";

/** Up to this size, reading a blob costs less than starting a git. */
const SMALL_BYTES = 256 * 1024;

export async function sizeOf({ objects }: Mirror, side: Side): Promise<number> {
  if (!hasBlob(side)) return 0;
  const info = await objects.info(side.oid);
  if (!info) throw gitFailed("cat-file", `the mirror has no blob ${side.oid}`);
  return info.size;
}

/** Enough of a side to tell its kind. A large blob is never held whole. */
export async function startOf(mirror: Mirror, side: Side): Promise<Buffer> {
  if ((await sizeOf(mirror, side)) <= SMALL_BYTES) return contentOf(mirror.objects, side);
  const child = mirror.git.start(["cat-file", "blob", side.oid]);
  const timer = setTimeout(() => child.kill("SIGKILL"), LIMITS.localGitSeconds * 1000);
  child.on("error", (error) => child.stdout.destroy(gitFailed("cat-file", error.message)));
  try {
    let start = Buffer.alloc(0);
    for await (const chunk of child.stdout) {
      start = Buffer.concat([start, chunk]);
      if (start.length >= SNIFFED_BYTES) return start;
    }
    throw gitFailed("cat-file", `blob ${side.oid} ended early`);
  } finally {
    clearTimeout(timer);
    child.kill("SIGKILL");
  }
}

/**
 * Git's counts, where small blobs leave only one possible answer: once the lines that both sides start and end with
 * are set aside, no line is on both. Anything else depends on git's heuristics, so it is left to git.
 */
export async function evidentCounts(mirror: Mirror, edit: Edit): Promise<LineCounts | undefined> {
  const [old, now] = sidesOf(edit);
  const sizes = await Promise.all([sizeOf(mirror, old), sizeOf(mirror, now)]);
  if (Math.max(...sizes) > SMALL_BYTES) return undefined;
  const contents = await Promise.all([contentOf(mirror.objects, old), contentOf(mirror.objects, now)]);
  if (contents.some(isBinary)) return "binary";

  const [before, after] = [linesOf(contents[0]), linesOf(contents[1])];
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const removed = before.slice(head, before.length - tail);
  const added = after.slice(head, after.length - tail);
  const gone = new Set(removed);
  return added.some((line) => gone.has(line)) ? undefined : { added: added.length, removed: removed.length };
}

export async function binaryMeasure(mirror: Mirror, edit: Edit): Promise<Measure> {
  return { content: await kindOfBinary(edit, (side) => startOf(mirror, side)), added: 0, removed: 0 };
}
