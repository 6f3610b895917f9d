import { gapBetween, type Place } from "./place.ts";

/** Whether two remarks are one finding. Both the place and the claim must agree. */

/** Reviewers point at a call, at the line above it, or at the statement around it. */
const SLACK_LINES = 3;
const ALIKE = { atSameLines: 0.4, inSameFile: 0.75 };
const CLAIM_CHARACTERS = 400;
const STEM_LETTERS = 5;

const FILLERS = new Set(
  "a an and are as at be been but by can could does for from has have here if in is it its may of on or so that the this to was when which will with would".split(
    " ",
  ),
);

export type Words = ReadonlySet<string>;

export function wordsOf(claim: string): Words {
  const text = claim.slice(0, CLAIM_CHARACTERS).normalize("NFKC").toLowerCase();
  // A script without spaces is compared a character at a time.
  const words = text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+/gu) ?? [text];
  const stemOf = (word: string): string => word.replace(/(?<=...)(ing|ed|es|s|e)$/, "").slice(0, STEM_LETTERS);
  return new Set(words.filter((word) => !FILLERS.has(word)).map(stemOf));
}

/** Dice's coefficient. */
function overlapOf(a: Words, b: Words): number {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return (2 * shared) / (a.size + b.size || 1);
}

/** How many lines apart two places in one file are. Nothing, when they are too far apart to be the same. */
export function distanceOf(a: Place, b: Place): number | undefined {
  if (!a.lines || !b.lines) return SLACK_LINES + 1;
  const gap = gapBetween(a.lines, b.lines);
  return gap <= SLACK_LINES ? gap : undefined;
}

/** Higher for closer claims, and then for closer places. Nothing, when they are not the same finding. */
export function likenessOf(distance: number, claim: Words, others: Words[]): number | undefined {
  const overlap = Math.max(...others.map((other) => overlapOf(claim, other)));
  const needed = distance > SLACK_LINES ? ALIKE.inSameFile : ALIKE.atSameLines;
  return overlap >= needed ? overlap - distance / 1000 : undefined;
}
