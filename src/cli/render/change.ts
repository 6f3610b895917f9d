import { diffLines, type FilePatch } from "../../change/patch.ts";
import type { Summary } from "../../change/summary-schema.ts";
import type { Since } from "../../client/change.ts";
import { plural } from "../../text.ts";
import { type Line, type Style, section, styled, table } from "../lines.ts";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

export const patchLines = (patches: FilePatch[]): Line[] =>
  diffLines(patches).map((line) => {
    const style = DIFF_STYLES[line.charAt(0)];
    return style ? styled(style, line) : line;
  });

export function summaryLines({ files, totals, anomalies }: Summary): Line[] {
  const size = `${plural(totals.files, "file")} in ${plural(totals.commits, "commit")}, +${totals.added} -${totals.removed}`;
  const rows = files.map(({ path, status, content, added, removed }) => [
    status,
    content === "text" ? `+${added} -${removed}` : content,
    path,
  ]);
  return [
    ...section(`The change: ${size}`, table(rows)),
    ...section(
      "Look closely",
      anomalies.map(({ kind, path, detail }) => [styled("yellow", kind), ` ${path}: ${detail}`]),
    ),
  ];
}

export function sinceLines({ revision, patches, dropped, rebased }: Since): Line[] {
  const notes = [
    ...dropped.map((path) => `${path} is no longer changed.`),
    ...rebased.map((path) => `${path} differs in the base too, and only the whole diff shows what is done to it.`),
    ...(patches.length + dropped.length + rebased.length === 0 ? ["Nothing: it makes the same edits."] : []),
  ];
  return [
    "",
    styled("bold", `What differs from revision ${revision}, which you approved`),
    ...notes,
    ...patchLines(patches),
  ];
}
