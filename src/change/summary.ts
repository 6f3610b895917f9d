import { anomaliesOf, type ReadPatch } from "./anomalies.ts";
import type { FilePatch } from "./patch.ts";
import type { Summary } from "./summary-schema.ts";
import { MODE, type Shape } from "./types.ts";

/** What a reviewer or an approver reads first. Its line counts are those of `patches`, the diff that they are shown. */
export function summarise(shape: Shape, patches: FilePatch[]): Summary {
  const read = patches.map(withChangedLines);
  const files = read.map(fileOf);
  const total = (lines: "added" | "removed") => files.reduce((sum, file) => sum + file[lines], 0);
  return {
    files,
    totals: { commits: shape.commits.length, files: files.length, added: total("added"), removed: total("removed") },
    anomalies: anomaliesOf(shape, read),
  };
}

function withChangedLines(patch: FilePatch): ReadPatch {
  const lines = patch.hunks.flatMap((hunk) => hunk.lines);
  return {
    ...patch,
    added: lines.filter(({ kind }) => kind === "added"),
    removed: lines.filter(({ kind }) => kind === "removed"),
  };
}

const fileOf = ({ edit, content, added, removed, oldSize, newSize }: ReadPatch): Summary["files"][number] => ({
  path: edit.path,
  status: edit.oldMode === MODE.absent ? "added" : edit.newMode === MODE.absent ? "deleted" : "modified",
  content,
  added: added.length,
  removed: removed.length,
  old_bytes: oldSize,
  new_bytes: newSize,
});
