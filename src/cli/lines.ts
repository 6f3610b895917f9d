import { styleText } from "node:util";
import { spelledOut } from "../change/visible.ts";

/** Output is built as lines of plain text. Only `render` makes terminal text of them, so nothing goes unescaped. */

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Span = string | { style: Style; text: string };
export type Line = Span | Span[];

export const styled = (style: Style, text: string): Span => ({ style, text });

const asEscapes = (char: string): string =>
  char.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON of the same value, with an escape for each character that a line would have spelt out. */
export const visibleJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (char) => (spelledOut(char) === char ? char : asEscapes(char)));

export function render(lines: Line[], colour = false): string {
  const renderSpan = (span: Span): string => {
    if (typeof span === "string") return spelledOut(span);
    return colour ? styleText(span.style, spelledOut(span.text), { validateStream: false }) : spelledOut(span.text);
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

const widthOf = (cell: Span): number => spelledOut(typeof cell === "string" ? cell : cell.text).length;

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
