import { inMiB, LIMITS } from "../limits.ts";
import { contentOf, hasBlob, isBinary, kindOfBinary, linesOf, sidesOf } from "./content.ts";
import { tooLarge } from "./diff-trees.ts";
import { lineMatcher, type Match } from "./matching-lines.ts";
import { nameFromBytes } from "./names.ts";
import { type Edit, type Measure, MODE, type ObjectSource, type Oid } from "./types.ts";
import { spelledOut } from "./visible.ts";

export interface PatchLine {
  kind: "context" | "added" | "removed";
  /** Without its line feed, but with any CR. Bytes that are not UTF-8 are kept as in a path. Show it `spelledOut`. */
  text: string;
  oldLine?: number;
  newLine?: number;
  /** The file ends here, without a line feed. */
  noNewline?: true;
}

/** As in a unified diff, a side with no lines starts at the line before. */
export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  lines: PatchLine[];
}

/** A symlink's text is its target, and a submodule's names its commit. Only text has hunks. */
export interface FilePatch {
  edit: Edit;
  content: Measure["content"];
  oldSize: number;
  newSize: number;
  hunks: Hunk[];
}

/** Old lines `[oldFrom, oldTo)` give way to new lines `[newFrom, newTo)`. */
interface Replacement {
  oldFrom: number;
  oldTo: number;
  newFrom: number;
  newTo: number;
}

const CONTEXT = 3;
const SIGNS = { context: " ", added: "+", removed: "-" };

/** The blobs that `patchesOf` reads. */
export function blobsOf(files: Edit[]): Oid[] {
  const sides = files.flatMap(sidesOf).filter(hasBlob);
  return [...new Set(sides.map(({ oid }) => oid))];
}

export async function patchesOf(source: ObjectSource, files: Edit[]): Promise<FilePatch[]> {
  const match = lineMatcher();
  const patches: FilePatch[] = [];
  let [bytes, linesRead, linesChanged] = [0, 0, 0];
  for (const edit of files) {
    const [old, now] = sidesOf(edit);
    const [before, after] = await Promise.all([contentOf(source, old), contentOf(source, now)]);
    const sizes = { oldSize: hasBlob(old) ? before.length : 0, newSize: hasBlob(now) ? after.length : 0 };
    bytes += sizes.oldSize + sizes.newSize;
    if (bytes > LIMITS.diffBytes) throw tooLarge(`more than ${inMiB(LIMITS.diffBytes)} of files to show`);
    if (isBinary(before) || isBinary(after)) {
      const content = await kindOfBinary(edit, async ({ oid }) => (oid === now.oid ? after : before));
      patches.push({ edit, content, ...sizes, hunks: [] });
    } else {
      linesRead += lineFeedsIn(before) + lineFeedsIn(after);
      if (linesRead > LIMITS.diffLinesRead) throw tooLarge(`more than ${LIMITS.diffLinesRead} lines to compare`);
      const [olds, news] = [linesOf(before), linesOf(after)];
      const matches = match(olds, news);
      linesChanged += olds.length + news.length - 2 * matches.length;
      if (linesChanged > LIMITS.diffLinesChanged)
        throw tooLarge(`more than ${LIMITS.diffLinesChanged} changed lines to show`);
      const hunks = groupsOf([...matches, [olds.length, news.length]]).map((group) => hunkOf(group, olds, news));
      patches.push({ edit, content: "text", ...sizes, hunks });
    }
  }
  return patches;
}

function lineFeedsIn(bytes: Buffer): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === 0x0a) count++;
  return count;
}

/** The gaps between matches, grouped where their context would touch. The last match is just past both ends. */
function groupsOf(matches: Match[]): Replacement[][] {
  const groups: Replacement[][] = [];
  let [oldFrom, newFrom] = [0, 0];
  for (const [oldTo, newTo] of matches) {
    if (oldTo > oldFrom || newTo > newFrom) {
      const previous = groups.at(-1)?.at(-1);
      if (!previous || oldFrom - previous.oldTo > 2 * CONTEXT) groups.push([]);
      groups.at(-1)?.push({ oldFrom, oldTo, newFrom, newTo });
    }
    [oldFrom, newFrom] = [oldTo + 1, newTo + 1];
  }
  return groups;
}

function hunkOf(group: Replacement[], olds: string[], news: string[]): Hunk {
  const first = group[0] as Replacement;
  const lead = Math.min(CONTEXT, first.oldFrom);
  const [oldFrom, newFrom] = [first.oldFrom - lead, first.newFrom - lead];
  const lines: PatchLine[] = [];
  let [i, j] = [oldFrom, newFrom];
  const keepUntil = (end: number) => {
    while (i < end) lines.push({ kind: "context", ...textOf(olds[i]), oldLine: ++i, newLine: ++j });
  };
  for (const replacement of group) {
    keepUntil(replacement.oldFrom);
    while (i < replacement.oldTo) lines.push({ kind: "removed", ...textOf(olds[i]), oldLine: ++i });
    while (j < replacement.newTo) lines.push({ kind: "added", ...textOf(news[j]), newLine: ++j });
  }
  keepUntil(Math.min(i + CONTEXT, olds.length));
  const [oldLines, newLines] = [i - oldFrom, j - newFrom];
  return {
    oldStart: oldFrom + Math.sign(oldLines),
    oldLines,
    newStart: newFrom + Math.sign(newLines),
    newLines,
    lines,
  };
}

function textOf(raw = ""): Pick<PatchLine, "text" | "noNewline"> {
  const text = nameFromBytes(Buffer.from(raw, "latin1"));
  return text.endsWith("\n") ? { text: text.slice(0, -1) } : { text, noNewline: true };
}

/** The lines of a diff in git's format. They hold users' raw text, so whoever shows them must spell them out. */
export const diffLines = (patches: FilePatch[]): string[] =>
  patches.flatMap((patch) => [...headerOf(patch), ...patch.hunks.flatMap(linesOfHunk)]);

/** A diff for reading: whatever could not be seen, or could act on a terminal, is spelt out. */
export const unifiedDiff = (patches: FilePatch[]): string =>
  diffLines(patches)
    .map((line) => `${spelledOut(line)}\n`)
    .join("");

function headerOf({ edit, content, oldSize, newSize, hunks }: FilePatch): string[] {
  const { path, oldMode, newMode, oldBlob, newBlob } = edit;
  const from = oldMode === MODE.absent ? "/dev/null" : `a/${path}`;
  const to = newMode === MODE.absent ? "/dev/null" : `b/${path}`;
  const header = [`diff --git a/${path} b/${path}`];
  if (oldMode === MODE.absent) header.push(`new file mode ${newMode}`);
  else if (newMode === MODE.absent) header.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) header.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  if (oldBlob === newBlob) return header;
  header.push(`index ${oldBlob}..${newBlob}${oldMode === newMode ? ` ${newMode}` : ""}`);
  if (content !== "text") header.push(`Binary files ${from} and ${to} differ (${oldSize} to ${newSize} bytes)`);
  if (hunks.length > 0) header.push(`--- ${from}`, `+++ ${to}`);
  return header;
}

const linesOfHunk = ({ oldStart, oldLines, newStart, newLines, lines }: Hunk): string[] => [
  `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
  ...lines.flatMap(({ kind, text, noNewline }) => [
    SIGNS[kind] + text,
    ...(noNewline ? ["\\ No newline at end of file"] : []),
  ]),
];
