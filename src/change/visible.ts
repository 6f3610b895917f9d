/** Controls, bidirectional marks, and whatever else takes effect without being drawn. */
const UNSEEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`;
/** Text that imitates one of our markers has its bracket spelt out, so that no two texts are shown alike. */
const TO_SPELL = new RegExp(String.raw`(?!\t)${UNSEEN}|<(?=(?:U\+|0x)[0-9A-F]+>|CR>)`, "gu");
const ALL_UNSEEN = new RegExp(UNSEEN, "gu");

export const unseenIn = (text: string): string[] => text.match(ALL_UNSEEN) ?? [];

/** `U+202E`, `CR`, or `0xE9` for a byte that is not UTF-8. */
export function nameOfChar(char: string): string {
  const code = char.codePointAt(0) as number;
  const hex = (value: number) => value.toString(16).toUpperCase();
  if (!char.isWellFormed()) return `0x${hex(code & 0xff)}`;
  return char === "\r" ? "CR" : `U+${hex(code).padStart(4, "0")}`;
}

/** One line or path, with all that a reader could not see spelt out. Tabs are kept. */
export const spelledOut = (text: string): string => text.replace(TO_SPELL, (char) => `<${nameOfChar(char)}>`);
