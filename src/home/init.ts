import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GateError } from "../errors.ts";
import { createGateKeys } from "./gate-keys.ts";
import { type StarterPolicy, scalar } from "./init-policy.ts";
import { settingsSchema } from "./settings.ts";

const settingsText = (id: string, { listen, database } = settingsSchema.parse({ id })): string => `\
# Every record is signed for this name, so it never changes.
id: ${scalar(id)}

# The API speaks plain HTTP. For other hosts to reach it, put a TLS proxy in front.
listen: ${listen}

# A SQLite file in this folder, or a PostgreSQL URL.
database: ${database}
`;

/** Makes a home, in a folder that may hold other things. It replaces no file. */
export function initHome(dir: string, id: string, policy?: StarterPolicy): void {
  const taken = ["gate.yaml", policy?.file].find((file) => file && existsSync(join(dir, file)));
  if (taken) {
    throw new GateError("bad_input", `${join(dir, taken)} exists already.`, "Nothing was changed. Give another --home");
  }
  const settings = settingsText(id);
  for (const folder of ["policy", "keys"]) mkdirSync(join(dir, folder), { recursive: true });
  // Ignored before they exist, so that no commit made meanwhile can take a secret.
  const ignore = join(dir, ".gitignore");
  appendFileSync(ignore, `${existsSync(ignore) ? "\n" : ""}/secrets/\n/data/\n`);
  mkdirSync(join(dir, "data"), { recursive: true, mode: 0o700 });
  createGateKeys(dir);
  if (policy) writeFileSync(join(dir, policy.file), policy.text, { flag: "wx" });
  // Last, since it is what makes the folder a home: an init that was cut short can be run again.
  writeFileSync(join(dir, "gate.yaml"), settings, { flag: "wx", flush: true });
}
