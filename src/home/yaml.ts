import type * as z from "zod";
import { GateError } from "../errors.ts";
import type { Flaw } from "../policy/structure.ts";
import { describeProblem, type Parsed, type Problem } from "./problem.ts";
import { flawsOf } from "./schema-flaws.ts";
import { YamlSource } from "./yaml-source.ts";

/** Reads YAML or JSON that a person wrote. `file` is the name that problems carry. It never throws for bad text. */
export function parseYaml<Schema extends z.ZodType>(
  schema: Schema,
  file: string,
  text: string,
): Parsed<z.output<Schema>> {
  const source = new YamlSource(file, text);
  const data = source.data();
  if (!data.ok) return data;

  let result = schema.safeParse(data.value);
  if (!result.success) {
    // YAML takes a name such as 007 or 1.10 for a number. Where the schema wants text, it gets what was typed.
    for (const issue of result.error.issues) {
      if (issue.code === "invalid_type" && issue.expected === "string") source.keepAsTyped(issue.path);
    }
    const asTyped = source.data();
    if (!asTyped.ok) return asTyped;
    result = schema.safeParse(asTyped.value, { reportInput: true });
  }
  if (result.success) return { ok: true, value: result.data };
  return { ok: false, problems: source.locate(flawsOf(schema, result.error.issues)) };
}

/** Gives each flaw, such as those from `lint`, its line in the text. */
export const locate = (file: string, text: string, flaws: Flaw[]): Problem[] =>
  new YamlSource(file, text).locate(flaws);

/** The value, or one error that lists every problem. */
export function valueOrThrow<T>(parsed: Parsed<T>, code: "bad_input" | "config_invalid"): T {
  if (parsed.ok) return parsed.value;
  throw new GateError(code, parsed.problems.map(describeProblem).join("\n"), "Correct the file, and try again.");
}
