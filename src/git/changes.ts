import { isBinary, isRegular, sidesOf } from "../change/content.ts";
import { withMeasures } from "../change/measures.ts";
import { bytesOfPath } from "../change/names.ts";
import { readAs, readCommit, readTree } from "../change/objects.ts";
import { recording, type TreePair, traceShape, unrelated } from "../change/shape.ts";
import {
  type Change,
  type Edit,
  type GitObject,
  type LineRange,
  type Measure,
  MODE,
  type ObjectSource,
  type Oid,
} from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import { binaryMeasure, evidentCounts, sizeOf, startOf } from "./changes-blobs.ts";
import { Numstat } from "./changes-numstat.ts";
import type { Mirror } from "./mirror.ts";

/** With more edits than this, one git counts them all sooner than their blobs can be read. */
const FEW_EDITS = 32;
const WHOLE_FILE: LineRange = [1, Number.MAX_SAFE_INTEGER];

/** What concurrent readers of one mirror share. */
const shared = new WeakMap<Mirror, { source: ObjectSource; numstat: Numstat }>();

/** Changes that are read together mostly have one base, whose objects then cross the pipe once. */
function sharingReads(source: ObjectSource): ObjectSource {
  const underWay = new Map<Oid, Promise<GitObject>>();
  return {
    read(oid) {
      const object = underWay.get(oid) ?? source.read(oid).finally(() => underWay.delete(oid));
      underWay.set(oid, object);
      return object;
    },
  };
}

/** The facts of `base..candidate`, and every commit and tree that they were read from. */
export async function readChange(
  mirror: Mirror,
  base: Oid,
  candidate: Oid,
): Promise<{ change: Change; objects: Oid[] }> {
  // The mirror holds the candidate's whole history, so a base that it lacks is no part of that.
  if (!(await mirror.objects.info(base))) return { change: unrelated(base, candidate), objects: [] };
  const readers = shared.get(mirror) ?? { source: sharingReads(mirror.objects), numstat: new Numstat(mirror.git) };
  shared.set(mirror, readers);

  const source = recording(readers.source);
  const { shape, origins } = await traceShape(source, base, candidate);
  const edits = [...shape.files, ...shape.interim];
  const counted = await Promise.all(
    edits.map(async (edit) => {
      const evident = edits.length <= FEW_EDITS ? await evidentCounts(mirror, edit) : undefined;
      return { edit, counts: evident ?? (await readers.numstat.count(edit, origins.get(edit) as TreePair)) };
    }),
  );
  const measures: Measure[] = [];
  // One at a time, since each large image takes a git of its own.
  for (const { edit, counts } of counted) {
    measures.push(counts === "binary" ? await binaryMeasure(mirror, edit) : { content: "text", ...counts });
  }
  return { change: withMeasures(shape, measures), objects: [...source.reads].sort() };
}

/**
 * The candidate's lines that an edit adds or alters. Where lines were only removed, those on both sides count.
 * A file that is new, deleted, binary, too large to show, or not a regular file on both sides, is changed throughout.
 */
export async function changedLines(mirror: Mirror, file: Edit): Promise<LineRange[]> {
  if (!isRegular(file.oldMode) || !isRegular(file.newMode)) return [WHOLE_FILE];
  for (const side of sidesOf(file)) {
    if ((await sizeOf(mirror, side)) > LIMITS.objectBytes || isBinary(await startOf(mirror, side))) return [WHOLE_FILE];
  }
  const { stdout } = await mirror.git.run(["diff", "-U0", file.oldBlob, file.newBlob, "--"]);
  return Array.from(stdout.toString("latin1").matchAll(/\n@@ -\S+ \+(\d+)(?:,(\d+))? @@/g), (hunk) => {
    const [first, count] = [Number(hunk[1]), Number(hunk[2] ?? 1)];
    return count === 0 ? [Math.max(first, 1), first + 1] : [first, first + count - 1];
  });
}

/** A regular file's bytes. A symlink is never followed, at the end of the path or on the way. */
export async function readFileAt({ objects }: Mirror, commit: Oid, path: string): Promise<Buffer | undefined> {
  let entry: { mode: string; oid: Oid } | undefined = {
    mode: MODE.tree,
    oid: (await readCommit(objects, commit)).tree,
  };
  for (const name of path.split("/")) {
    if (entry?.mode !== MODE.tree) return undefined;
    entry = (await readTree(objects, entry.oid)).find(bytesOfPath(name));
  }
  return entry && isRegular(entry.mode) ? readAs(objects, entry.oid, "blob") : undefined;
}
