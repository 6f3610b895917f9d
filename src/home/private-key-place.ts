import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** The usual place of a private key. Keys for different gates are kept apart, since their names may be alike. */
export function usualKeyFile(name: string, gateId = ""): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "promotion-gate", gateId, `${name}.jwk`);
}

/** The repository or gate's home that holds a path: somewhere a private key would be committed or shared. */
export function exposureOf(path: string): string | undefined {
  const dir = dirname(resolve(path));
  if (existsSync(join(dir, "gate.yaml"))) return `the gate's home ${dir}`;
  if (existsSync(join(dir, ".git"))) return `the repository ${dir}`;
  return dir === dirname(dir) ? undefined : exposureOf(dir);
}
