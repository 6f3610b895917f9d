import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { GateError } from "../errors.ts";
import { line, name } from "../records/fields.ts";
import { notifySettings } from "./notify-settings.ts";
import { readText } from "./text-file.ts";
import { parseYaml, valueOrThrow } from "./yaml.ts";

const FILE = "gate.yaml";

function isAddress(text: string): boolean {
  const port = /^(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})$/.exec(text)?.[1];
  return Number(port) <= 65_535;
}

const workers = z.strictObject({
  keys: line.describe("The folder, outside the home, that holds each one's private key as NAME.jwk."),
  runners: z.array(name).default([]),
  reviewers: z.array(name).default([]).describe("Each has its settings in reviewers/NAME.yaml."),
  parallel: z.int().min(1).max(256).default(2).describe("The jobs that each does at once."),
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Their way to the API, if its certificate needs a name."),
});

export const settingsSchema = z.strictObject({
  id: name.describe("The gate's name. Every record is signed for it, so it never changes."),
  listen: z
    .string()
    .refine(isAddress, "must be a host and a port. Write it as in 127.0.0.1:8470")
    .default("127.0.0.1:8470")
    .describe("The host and port of the API."),
  database: line.default("data/gate.db").describe("A SQLite file, relative to the home, or a PostgreSQL URL."),
  poll_seconds: z.number().positive().max(86_400).default(5).describe("How often remotes are looked at unprompted."),
  tls: z
    .strictObject({ cert: line, key: line })
    .optional()
    .describe("Serve HTTPS, with this certificate chain and private key: PEM files, relative to the home."),
  retention_days: z.number().positive().default(90).describe("How long artifacts and reviewers' raw output are kept."),
  lease_seconds: z
    .number()
    .positive()
    .max(86_400)
    .default(300)
    .describe("How long a job stays its worker's with no heartbeat."),
  notify: notifySettings.default({}).describe("Where to say that a person is needed, by a name for each channel."),
  workers: workers.optional().describe("What gate serve --workers runs."),
});

export type Settings = z.infer<typeof settingsSchema>;

export function readSettings(dir: string): Settings {
  const path = join(dir, FILE);
  if (!existsSync(path)) {
    const remedy = "Give the right folder with --home, or make a home with: gate init --home DIR --id ID";
    throw new GateError("config_invalid", `No ${FILE} can be found in ${dir}.`, remedy);
  }
  const text = valueOrThrow(readText(path, FILE), "config_invalid");
  return valueOrThrow(parseYaml(settingsSchema, FILE, text), "config_invalid");
}
