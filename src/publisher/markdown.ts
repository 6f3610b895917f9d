import { spelledOut } from "../change/visible.ts";

/**
 * Others' text on a forge. Escaping does not stop a forge from finding mentions, issue numbers and addresses in the
 * rendered text, but none looks inside code. So all such text goes in as code, which it cannot close.
 */

/** A forge takes 65,535. The rest is room for a mark, and for opening and closing lines. */
const BODY_BYTES = 50_000;

const clipped = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;

function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** GitHub's parser takes no very long run of backticks as a delimiter, so the text may not call for one. */
const tamed = (text: string): string => text.replace(/`{20}(?=`)/g, "$& ");

/** Within a line. It must not go in a table, where a bar would end it. */
export function code(text: string, most = 500): string {
  const shown = tamed(spelledOut(clipped(text, most).replace(/\s*[\r\n]\s*/g, " ")));
  const ticks = ticksAround(shown, 1);
  return ticks.length === 1 && shown.trim() ? `\`${shown}\`` : `${ticks} ${shown} ${ticks}`;
}

/** Lines of their own. It must start at the margin, outside any list or quotation. */
export function block(text: string, most = 3000): string {
  const shown = tamed(clipped(text, most).split(/\r?\n/).map(spelledOut).join("\n"));
  const fence = ticksAround(shown, 3);
  // With no language of its own, the text cannot become a suggestion to commit, a diagram or a formula.
  return `${fence}text\n${shown}\n${fence}`;
}

/** A forge does not wrap code, so sentences are wrapped here. */
export const prose = (text: string, most = 3000): string =>
  block(clipped(text, most).replace(/(?=.{101})(.{40,100}) /g, "$1\n"), most + 1);

/** A title cannot hold code, so it keeps only words, and none that could be a commit's id. */
export const title = (text: string): string =>
  clipped(
    text
      .slice(0, 1000)
      .replace(/[^\p{L}\p{N}\p{M},']+|\b[0-9a-f]{7,}\b/giu, " ")
      .replace(/ +/g, " ")
      .trim(),
    120,
  );

/** Joins as many whole parts as fit a body. Cutting through one could leave its code open, or close it early. */
export function fitted<T>(
  items: T[],
  render: (item: T) => string,
  rest: (left: number) => string,
  separator = "\n\n",
): string {
  const parts: string[] = [];
  let bytes = 0;
  for (const item of items) {
    const part = render(item);
    bytes += Buffer.byteLength(part + separator);
    if (bytes > BODY_BYTES) return `${parts.join(separator)}\n\n${rest(items.length - parts.length)}`;
    parts.push(part);
  }
  return parts.join(separator);
}
