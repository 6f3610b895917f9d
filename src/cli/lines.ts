import { styleText } from "node:util";

/** Output is built as lines of plain text. Only `render` makes terminal text of them, so nothing goes unescaped. */

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "inverse";
export type Span = string | { style: Style; text: string };
export type Line = Span | Span[];

export const styled = (style: Style, text: string): Span => ({ style, text });

/** What would move the cursor, reorder the line or show as nothing: all but the tab and the plain space. */
const HIDDEN = /(?![\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const PLAIN = /^[ -~]*$/;

const hex = (code: number): string => code.toString(16).toUpperCase().padStart(4, "0");

/** One line of text that shows every character it holds. */
export const visible = (text: string): string =>
  PLAIN.test(text) ? text : text.replace(HIDDEN, (char) => `<U+${hex(char.codePointAt(0) ?? 0)}>`);

/** JSON with the same value, and with those characters as escapes. */
export const visibleJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(/[^\n -~]+/g, (run) =>
    run.replace(HIDDEN, (char) => char.replace(/./gs, (unit) => `\\u${hex(unit.charCodeAt(0))}`)),
  );

export function render(lines: Line[], colour = false): string {
  const renderSpan = (span: Span): string => {
    if (typeof span === "string") return visible(span);
    return colour ? styleText(span.style, visible(span.text), { validateStream: false }) : visible(span.text);
  };
  return lines.map((line) => `${[line].flat().map(renderSpan).join("")}\n`).join("");
}

export const indented = (lines: Line[], by = "  "): Line[] => lines.map((line) => [by, ...[line].flat()]);

/** Someone's prose or log, behind a bar, so that none of its lines can pass for ours. */
export const quoted = (text: string): Line[] =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => [styled("dim", line ? "| " : "|"), line]);

/** A block under a heading, or nothing when it is empty. */
export const section = (heading: string, lines: Line[]): Line[] =>
  lines.length > 0 ? ["", styled("bold", heading), ...indented(lines)] : [];

const widthOf = (cell: Span): number => visible(typeof cell === "string" ? cell : cell.text).length;

/** Rows in aligned columns. */
export function table(rows: Span[][]): Line[] {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, widthOf(cell));
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => widthOf(cell) > 0);
    const padded = row
      .slice(0, Math.max(last, 0))
      .flatMap((cell, i) => [cell, " ".repeat((widths[i] ?? 0) - widthOf(cell) + 2)]);
    return [...padded, row[last] ?? ""];
  });
}
