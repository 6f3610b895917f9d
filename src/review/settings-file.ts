import { dirname, resolve } from "node:path";
import { readText } from "../home/text-file.ts";
import { parseYaml, valueOrThrow } from "../home/yaml.ts";
import { type ReviewerSettings, reviewerSettings } from "./settings.ts";

const RELATIVE = /^\.\.?\//;

/** The command starts in a folder of its own, so a path that is relative to `dir` has to be spelt in full. */
export function anchored(settings: ReviewerSettings, dir: string): ReviewerSettings {
  const full = (word: string): string => (RELATIVE.test(word) ? resolve(dir, word) : word);
  const { command, args, read } = settings;
  return {
    ...settings,
    command: command?.map(full),
    args: args.map(full),
    read: read.map((path) => resolve(dir, path)),
  };
}

export function readReviewerSettings(file: string): ReviewerSettings {
  const text = valueOrThrow(readText(file, file), "config_invalid");
  return anchored(valueOrThrow(parseYaml(reviewerSettings, file, text), "config_invalid"), dirname(file));
}
