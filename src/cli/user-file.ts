import type * as z from "zod";
import { readText } from "../home/text-file.ts";
import { parseYaml, valueOrThrow } from "../home/yaml.ts";

/** A JSON or YAML file that the user named. Each fault is reported with its line. */
export function readUserFile<Schema extends z.ZodType>(schema: Schema, file: string): z.output<Schema> {
  return valueOrThrow(parseYaml(schema, file, valueOrThrow(readText(file, file), "bad_input")), "bad_input");
}
