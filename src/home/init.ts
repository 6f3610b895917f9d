import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GateError } from "../errors.ts";
import { createGateKeys } from "./gate-keys.ts";
import { type StarterPolicy, scalar } from "./init-policy.ts";
import { settingsSchema } from "./settings.ts";

export interface HomeFile {
  /** Its path in the home. */
  file: string;
  text: string;
}

/** What a new home holds besides its policy. */
export interface Furnishing {
  listen?: string;
  files?: HomeFile[];
  /** More of gate.yaml. */
  settings?: string;
}

const settingsText = (id: string, listen?: string, usual = settingsSchema.parse({ id, listen })): string => `\
# Every record is signed for this name, so it never changes.
id: ${scalar(id)}

# The API speaks plain HTTP. For other hosts to reach it, set tls or put a TLS proxy in front.
listen: ${scalar(usual.listen)}

# A SQLite file in this folder, or a PostgreSQL URL.
database: ${usual.database}
`;

export function assertVacant(dir: string, files: HomeFile[]): void {
  const taken = ["gate.yaml", ...files.map(({ file }) => file)].find((file) => existsSync(join(dir, file)));
  if (taken) {
    throw new GateError("bad_input", `${join(dir, taken)} exists already.`, "Nothing was changed. Give another --home");
  }
}

/** Makes a home, in a folder that may hold other things. It replaces no file. */
export function initHome(dir: string, id: string, policy?: StarterPolicy, furnishing: Furnishing = {}): void {
  const files = [...(policy ? [policy] : []), ...(furnishing.files ?? [])];
  assertVacant(dir, files);
  const settings = settingsText(id, furnishing.listen) + (furnishing.settings ?? "");
  for (const folder of ["policy", "keys"]) mkdirSync(join(dir, folder), { recursive: true });
  // Ignored before they exist, so that no commit made meanwhile can take a secret.
  const ignore = join(dir, ".gitignore");
  appendFileSync(ignore, `${existsSync(ignore) ? "\n" : ""}/secrets/\n/data/\n`);
  mkdirSync(join(dir, "data"), { recursive: true, mode: 0o700 });
  createGateKeys(dir);
  for (const { file, text } of files) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text, { flag: "wx" });
  }
  // Last, since it is what makes the folder a home: an init that was cut short never passes for a whole one.
  writeFileSync(join(dir, "gate.yaml"), settings, { flag: "wx", flush: true });
}
