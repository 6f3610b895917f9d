import type { Draft, FileState } from "./merge-draft.ts";
import type { Member } from "./queue-commit.ts";
import { type Edit, MODE, type Oid } from "./types.ts";

export type Mergeable = Pick<Member, "change" | "guarded">;

/** Three versions of a file's text. Ours is in the commit merged onto, and theirs in the candidate. */
export interface TextMerge {
  base: Oid;
  ours: Oid;
  theirs: Oid;
}

/** The blob that merging the text gives, or undefined for a conflict. */
export type MergedText = (text: TextMerge, path: string) => Oid | undefined;

export interface Merge {
  /** How the tree merged onto changes. It is of no use unless `conflicts` is empty. */
  edits: Edit[];
  /** Path and blob, wherever text was merged three-way. */
  merged: [string, Oid][];
  conflicts: string[];
}

/** The side that changed, where only one did or both did the same. */
function changedSide(base: string, ours: string, theirs: string): string | undefined {
  if (ours === base || ours === theirs) return theirs;
  return theirs === base ? ours : undefined;
}

const isRegular = (mode: string): boolean => mode === MODE.file || mode === MODE.executable;

/** The rule for one path: what becomes of `ours` when `edit` is merged onto it. Undefined is a conflict. */
function mergePath(edit: Edit, ours: FileState, guarded: boolean): { mode: string; oid: Oid | TextMerge } | undefined {
  if (ours.mode === edit.oldMode && ours.oid === edit.oldBlob) return { mode: edit.newMode, oid: edit.newBlob };
  // Whoever approved a guarded path saw other content than it has now.
  if (guarded) return undefined;
  if (ours.mode === edit.newMode && ours.oid === edit.newBlob) return ours;
  if (![edit.oldMode, ours.mode, edit.newMode].every(isRegular)) return undefined;
  const text = { base: edit.oldBlob, ours: ours.oid, theirs: edit.newBlob };
  return {
    mode: ours.mode === edit.oldMode ? edit.newMode : ours.mode,
    oid: changedSide(text.base, text.ours, text.theirs) ?? text,
  };
}

/** The text merge, if any, that `edit` needs on the draft as it stands. */
export function textToMerge(draft: Draft, edit: Edit, guarded: ReadonlySet<string>): TextMerge[] {
  const oid = mergePath(edit, draft.fileAt(edit.path), guarded.has(edit.path))?.oid;
  return typeof oid === "object" ? [oid] : [];
}

export const textsToMerge = (draft: Draft, { change, guarded }: Mergeable): TextMerge[] =>
  change.files.flatMap((edit) => textToMerge(draft, edit, guarded));

/** Goes path by path and follows no rename, so that a change can alter only the paths that its reviewers saw. */
export function mergeChange(draft: Draft, { change, guarded }: Mergeable, mergedText: MergedText): Merge {
  const { edits, merged, conflicts }: Merge = { edits: [], merged: [], conflicts: [] };
  for (const edit of change.files) {
    const { path } = edit;
    const ours = draft.fileAt(path);
    const result = mergePath(edit, ours, guarded.has(path));
    const blob = typeof result?.oid === "object" ? mergedText(result.oid, path) : result?.oid;
    if (!result || !blob) {
      conflicts.push(path);
      continue;
    }
    if (blob !== result.oid) merged.push([path, blob]);
    if (blob === ours.oid && result.mode === ours.mode) continue;
    edits.push({ path, oldMode: ours.mode, oldBlob: ours.oid, newMode: result.mode, newBlob: blob });
  }
  const deleted = new Set(edits.filter((edit) => edit.newMode === MODE.absent).map((edit) => edit.path));
  for (const { path, oldMode } of edits) {
    if (oldMode === MODE.absent && draft.blocks(path, deleted)) conflicts.push(path);
  }
  return { edits, merged, conflicts: conflicts.sort() };
}
