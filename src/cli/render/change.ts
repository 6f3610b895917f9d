import { diffLines, type FilePatch } from "../../change/patch.ts";
import type { Summary } from "../../change/summary-schema.ts";
import type { LoadedChange, Since } from "../../client/change.ts";
import { plural } from "../../text.ts";
import { type Line, type Style, section, styled, table } from "../lines.ts";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

const patchLines = (patches: FilePatch[]): Line[] =>
  diffLines(patches).map((line) => {
    const style = DIFF_STYLES[line.charAt(0)];
    return style ? styled(style, line) : line;
  });

/** A diff is not indented, so that its signs stay in the first column. */
const headed = (heading: string, lines: Line[]): Line[] =>
  lines.length > 0 ? ["", styled("bold", heading), ...lines] : [];

function summaryLines({ files, totals, anomalies }: Summary): Line[] {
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
  return headed(`What differs from revision ${revision}, which you approved`, [...notes, ...patchLines(patches)]);
}

/** The summary and the diff, with `between` where it will be read before the diff. */
export const changeLines = ({ summary, patches, undone }: LoadedChange, between: Line[] = []): Line[] => [
  ...summaryLines(summary),
  ...between,
  ...headed("The whole diff", patchLines(patches)),
  ...headed("Done and undone by commits on the way, which land too", patchLines(undone)),
];
