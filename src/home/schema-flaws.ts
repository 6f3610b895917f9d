import * as z from "zod";
import { nearest } from "../policy/nearest.ts";
import type { Flaw } from "../policy/structure.ts";
import { plural } from "../text.ts";

type Issue = z.core.$ZodIssue;
type Shape = z.core.JSONSchema.JSONSchema;

/** More than this helps nobody, and each costs a search for its line. */
const MOST_FLAWS = 50;

/** A user's word, fit for a message. Anything longer or stranger may be a secret, or may drive a terminal. */
export const shown = (word: string): string => (/^[\p{L}\p{M}\p{N} _.@<*$-]{1,32}$/u.test(word) ? word : "(not shown)");

/** As in `rules[2].paths`. */
export const describePath = (path: Flaw["path"]): string =>
  path.map((step, i) => (typeof step === "number" ? `[${step}]` : `${i ? "." : ""}${shown(step)}`)).join("");

/** Says in a user's terms what a schema refused. The issues must have been made with `reportInput`. */
export function flawsOf(schema: z.ZodType, issues: Issue[]): Flaw[] {
  const shape = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const flaws: Flaw[] = [];
  const misspelt = new Set<string>();
  for (const issue of issues) {
    for (const key of unknownKeys(issue).slice(0, MOST_FLAWS - flaws.length)) {
      const parent = pathOf(issue).slice(0, issue.code === "invalid_key" ? -1 : undefined);
      const valid = keysAt(shape, parent);
      misspelt.add(describePath([...parent, nearest(key, valid) ?? ""]));
      flaws.push({ path: [...parent, key], message: "unknown key", remedy: suggest(key, valid) });
    }
  }
  // A misspelt key is one mistake, though it also leaves the right one missing.
  const others = issues.filter(
    (issue) => unknownKeys(issue).length === 0 && !(isMissing(issue) && misspelt.has(describePath(pathOf(issue)))),
  );
  return flaws.concat(others.slice(0, MOST_FLAWS).map((issue) => ({ path: pathOf(issue), ...explain(issue) })));
}

const pathOf = ({ path }: Issue): Flaw["path"] => path.map((step) => (typeof step === "number" ? step : String(step)));

const isMissing = ({ code, input }: Issue): boolean =>
  input === undefined && (code === "invalid_type" || code === "invalid_value");

function unknownKeys(issue: Issue): string[] {
  if (issue.code === "unrecognized_keys") return issue.keys;
  return issue.code === "invalid_key" && issue.issues[0]?.code === "invalid_value" ? [String(issue.path.at(-1))] : [];
}

/** The keys that the schema allows at a path. */
function keysAt(shape: unknown, path: Flaw["path"]): string[] {
  if (typeof shape !== "object" || shape === null) return [];
  const { anyOf, oneOf, properties = {}, additionalProperties, propertyNames, items } = shape as Shape;
  const options = anyOf ?? oneOf;
  if (options) return [...new Set(options.flatMap((option) => keysAt(option, path)))];

  const [step, ...rest] = path;
  if (typeof step === "number") return keysAt(items, rest);
  if (step !== undefined) return keysAt(properties[step] ?? additionalProperties, rest);
  if (typeof propertyNames === "object" && propertyNames.enum) return propertyNames.enum.map(String);
  return Object.keys(properties).filter((key) => !(properties[key] as Shape).not);
}

function suggest(word: string, valid: string[]): string {
  if (valid.length < 2) return valid.length > 0 ? `It must be ${valid[0]}.` : "Remove it.";
  return `Did you mean ${nearest(word, valid)}? The choices are ${valid.join(", ")}.`;
}

const TYPES: Record<string, [name: string, remedy: string]> = {
  string: ["text", "Write one value, in quotes if it holds : # [ or {."],
  number: ["a number", "Write digits only, with no quotes or separators."],
  int: ["a whole number", "Write digits only, with no quotes or separators."],
  boolean: ["true or false", "Write one of those two words, with no quotes."],
  array: ["a list", "Write it as [a, b], or as [] for none."],
  object: ["keys with values", "Write it as { key: value }, or indent the keys below it."],
};

function explain(issue: Issue): Omit<Flaw, "path"> {
  if (isMissing(issue)) return { message: "this key is missing", remedy: "Add it." };
  if (issue.code === "invalid_key" && issue.issues[0]) return sentences(issue.issues[0].message);
  if (issue.code === "invalid_value") {
    const word = typeof issue.input === "object" ? "" : String(issue.input);
    const valid = issue.values.map(String);
    if (valid.includes(word)) return { message: "this is text, not a number", remedy: "Remove the quotes." };
    if (word === "") return { message: "must be one word", remedy: `Write ${valid.join(" or ")}.` };
    return { message: `unknown value ${shown(word)}`, remedy: suggest(word, valid) };
  }
  if (issue.code === "invalid_type") {
    const [name, remedy] = TYPES[issue.expected === "record" ? "object" : issue.expected] ?? [];
    if (remedy) return { message: `${issue.input === null ? "has no value, but " : ""}must be ${name}`, remedy };
  }
  if (issue.code === "too_small" && issue.origin === "array") {
    return { message: `must list at least ${plural(Number(issue.minimum), "item")}`, remedy: "Add what is missing." };
  }
  if (issue.code === "too_small" && issue.input === "") return { message: "is empty", remedy: "Fill it in." };
  if (issue.code === "too_big" && issue.origin === "string") {
    return { message: `is longer than ${issue.maximum} characters`, remedy: "Shorten it." };
  }
  return sentences(issue.message);
}

/** A schema's own message says what is wrong and, in any further sentence, what to do. */
function sentences(text: string): Omit<Flaw, "path"> {
  const [, message = text, remedy = "Correct the value."] = /^(.+?)\. ([A-Z].*)$/s.exec(text) ?? [];
  return { message, remedy };
}
