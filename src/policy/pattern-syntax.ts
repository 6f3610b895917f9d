import * as z from "zod";

export const MAX_PATTERN_LENGTH = 1000;

interface Mistake {
  sign: RegExp;
  /** What to put for the sign to cover the paths that the writer had in mind. */
  meant: string;
  explanation: string;
}

/** Spellings from other tools that here would match nothing, or not what they seem to. */
const MISTAKES: Mistake[] = [
  { sign: /^!/g, meant: "", explanation: "patterns have no ! negation. Put the pattern under except, without the !." },
  {
    sign: /^\s+|(?<![\\\s])\s+$/g,
    meant: "",
    explanation: "the pattern is blank, or starts or ends with a space. Remove the space.",
  },
  {
    sign: /[\p{Cc}\u00a0\u200b\ufeff\ufffd]+/gu,
    meant: "*",
    explanation: "the pattern holds an invisible or garbled character. Type it again, with / between folders.",
  },
  {
    sign: /(?<!\\)\\(?![\\*? [\]{}!#])|(?<=\w)\\(?=\*(?:[*.]|$))/g,
    meant: "/",
    explanation: "a backslash does not separate folders. Write / on every system.",
  },
  {
    sign: /(?:^|\/)\.\.?(?=\/|$)/g,
    meant: "",
    explanation: "no path in git holds . or .. as a folder. Start from the root with /, as in /src/.",
  },
  { sign: /\/{2,}/g, meant: "/", explanation: "no path holds two slashes in a row. Write one." },
  {
    sign: /\*{3,}/g,
    meant: "**",
    explanation: "*** means nothing. Write * for part of a name, or ** for any number of folders.",
  },
  {
    sign: /(?<!\\)\{[^{},]*,[^{}]*\}/g,
    meant: "*",
    explanation: "braces do not list alternatives. Write one pattern for each, or \\{ for a brace.",
  },
  {
    sign: /(?<!\\)\[[!^]?(?:\w-\w)+\]/g,
    meant: "?",
    explanation: "brackets do not make a range. Write ? for any one character, or \\[ for a bracket.",
  },
];

/** A pattern that covers what a mistaken one was meant to. A sound pattern comes back as it is. */
export const asMeant = (text: string): string =>
  MISTAKES.reduce((repaired, { sign, meant }) => repaired.replace(sign, meant), text);

function explainMistake(text: string): string | undefined {
  const mistake = MISTAKES.find(({ sign }) => text.search(sign) >= 0);
  if (mistake) return mistake.explanation;
  if (text === "" || text === "/") return "the pattern matches nothing. Write * for every file.";
  if (text.includes("/") && /[^/\\]\*\*|\*\*[^/]/.test(text)) {
    return "** crosses folders only when it stands alone between slashes. Write it as in /src/**/*.js.";
  }
  if (/(?<!\\)[ ,](?:\/|\*\.)/.test(text)) return "this looks like several patterns. Make each an item of the list.";
  return undefined;
}

/** A path pattern in CODEOWNERS syntax, as a policy or a task gives it. */
export const pattern = z
  .string()
  .max(MAX_PATTERN_LENGTH)
  .superRefine((text, context) => {
    const message = text.length > MAX_PATTERN_LENGTH ? undefined : explainMistake(text);
    if (message) context.addIssue({ code: "custom", message });
  });
