import { randomUUID } from "node:crypto";
import { chmodSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Document, parseDocument } from "yaml";
import type * as z from "zod";
import { readText } from "./text-file.ts";
import { parseYaml, valueOrThrow } from "./yaml.ts";

/** An edit to a file of the home, known to be valid and not yet written. */
export interface PendingEdit {
  file: string;
  write(): void;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function edited(text: string, edit: (document: Document) => void): string {
  const json = isJson(text);
  // The failsafe schema leaves every value as it was typed, so that a name such as 007 survives.
  const document = parseDocument(text, json ? {} : { schema: "failsafe", customTags: ["bool"] });
  edit(document);
  if (json) return `${JSON.stringify(document.toJS(), null, 2)}\n`;
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** A running gate sees the old file or the new one, never half of either. */
function replace(path: string, text: string): void {
  const real = realpathSync(path);
  const draft = join(dirname(real), `.${randomUUID()}`);
  writeFileSync(draft, text, { flush: true });
  chmodSync(draft, statSync(real).mode);
  renameSync(draft, real);
}

/** Edits a file that people also edit: its comments and line ends stay, and JSON stays JSON. */
export function prepareEdit<Schema extends z.ZodType>(
  home: string,
  file: string,
  schema: Schema,
  edit: (document: Document, value: z.output<Schema>) => void,
): PendingEdit {
  const path = join(home, file);
  const before = valueOrThrow(readText(path, file), "config_invalid");
  const value = valueOrThrow(parseYaml(schema, file, before), "config_invalid");
  const after = edited(before.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"), (document) => edit(document, value));
  valueOrThrow(parseYaml(schema, file, after), "bad_input");
  return { file, write: () => replace(path, before.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after) };
}
