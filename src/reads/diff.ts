import { blobsOf, type PatchLine, patchesOf } from "../change/patch.ts";
import type { Edit } from "../change/types.ts";
import type { Mirror } from "../git/mirror.ts";
import type { RequestKey } from "../ledger/history.ts";
import type { Diff, DiffFile, DiffLine } from "../views/diff.ts";
import { changeOf } from "./change-pack.ts";
import type { Viewer } from "./viewer.ts";

/** The API compares files on its own thread, and a browser draws them, so a page is small. */
const PAGE = { files: 100, rows: 2000, bytes: 4 * 2 ** 20 };
const FILE = { rows: 2000, bytes: 2 * 2 ** 20, columns: 1000 };
const ROW_COLUMNS = 200;

/** A long line counts as several rows. */
const rowsOf = ({ text }: DiffLine): number => 1 + Math.floor(text.length / ROW_COLUMNS);

const lineOf = ({ kind, text, oldLine, newLine, noNewline }: PatchLine): DiffLine => ({
  kind,
  text: text.slice(0, FILE.columns),
  old: oldLine,
  new: newLine,
  cut: text.length > FILE.columns || undefined,
  no_newline: noNewline,
});

async function bytesOf({ objects }: Mirror, edit: Edit): Promise<number> {
  const blobs = await Promise.all(blobsOf([edit]).map((blob) => objects.info(blob)));
  return blobs.reduce((sum, info) => sum + (info?.size ?? 0), 0);
}

async function hunksOf({ objects }: Mirror, edit: Edit): Promise<Pick<DiffFile, "hunks" | "cut">> {
  const hunks: DiffLine[][] = [];
  let room = FILE.rows;
  for (const { lines } of (await patchesOf(objects, [edit])).flatMap((patch) => patch.hunks)) {
    for (const [i, line] of lines
      .slice(0, room + 1)
      .map(lineOf)
      .entries()) {
      room -= rowsOf(line);
      if (room < 0) return { hunks, cut: true };
      if (i === 0) hunks.push([]);
      hunks.at(-1)?.push(line);
    }
  }
  return { hunks, cut: false };
}

/** A revision's files from `offset` on. The latest revision, by default. */
export async function diffOf(viewer: Viewer, key: RequestKey, offset: number, revision?: number): Promise<Diff> {
  const { mirror, change } = await changeOf(viewer, key, revision);
  const edits = [...change.files, ...change.interim];
  const files: DiffFile[] = [];
  let [rows, bytes] = [0, 0];
  for (const edit of edits.slice(offset, offset + PAGE.files)) {
    if (rows >= PAGE.rows || bytes >= PAGE.bytes) break;
    const { path, oldMode: old_mode, newMode: new_mode, content, added, removed } = edit;
    const size = await bytesOf(mirror, edit);
    const { hunks, cut } = size > FILE.bytes ? { hunks: [], cut: true } : await hunksOf(mirror, edit);
    const interim = offset + files.length >= change.files.length;
    files.push({ path, old_mode, new_mode, content, added, removed, interim, hunks, cut });
    for (const line of hunks.flat()) rows += rowsOf(line);
    if (size <= FILE.bytes) bytes += size;
  }
  const end = offset + files.length;
  return { total: edits.length, files, next: end < edits.length ? end : null };
}
