import { existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { GateError } from "../../errors.ts";
import { Secrets } from "../../review/secrets.ts";
import type { ReviewerSettings } from "../../review/settings.ts";
import type { Command } from "../../sandbox/types.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { plain } from "./plain.ts";
import type { Adapter } from "./report.ts";

const PRESETS = {
  claude: { adapter: claude, npm: "@anthropic-ai/claude-code" },
  codex: { adapter: codex, npm: "@openai/codex" },
};

/** A reviewer's command, ready to run, with all that it is allowed. */
export interface Program {
  settings: ReviewerSettings;
  adapter: Adapter;
  secrets: Secrets;
  command: Pick<Command, "argv" | "env" | "network" | "unixSockets"> & { read: string[] };
}

const isFile = (path: string): boolean => isAbsolute(path) && existsSync(path) && statSync(path).isFile();

function locate(name: string, { preset }: ReviewerSettings): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find(isFile);
  if (found) return realpathSync(found);
  const remedy = preset
    ? `Install it: npm install --global ${PRESETS[preset].npm}`
    : "Name a program on PATH, or give its path, starting with / or ./";
  throw new GateError("usage", `The reviewer's program, ${name}, cannot be found.`, remedy);
}

/** A program from npm needs the packages beside it, wherever the link on PATH leads. */
const withPackages = (file: string): string => /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;

/** Whatever is wrong with the settings is found now, before it can cost a change its retries. */
export function programOf(settings: ReviewerSettings, environment = process.env): Program {
  const { preset, model, budget, set, hosts, read } = settings;
  const adapter = preset ? PRESETS[preset].adapter : plain;
  const secrets = new Secrets(settings.env, environment);
  const argv = adapter.argv(settings);
  const missing = read.find((path) => !existsSync(path));
  if (missing)
    throw new GateError("usage", `The reviewer is to read ${missing}, which is not there.`, "Correct the path.");
  const files = [locate(argv[0] ?? "", settings), ...argv.filter(isFile)];
  const env = {
    LANG: "C.UTF-8",
    ...(model && { REVIEW_MODEL: model }),
    ...(budget.review_usd && { REVIEW_MAX_USD: String(budget.review_usd) }),
    ...set,
    ...adapter.needs?.env,
    ...secrets.env,
  };
  return {
    settings,
    adapter,
    secrets,
    command: { ...adapter.needs, argv, env, read: [...files.map(withPackages), ...read], network: hosts },
  };
}
