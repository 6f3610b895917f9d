import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GateError, messageOf } from "../errors.ts";
import { generateKey, type PrivateJwk, publicPart, type Signer, signerOf } from "../records/signer.ts";
import { type GateKeys, gateKeys } from "../views/gate.ts";

/** The gate's two processes. Each has a key and a folder of secrets that the other never reads. */
export type Side = "api" | "promoter";

/** The public halves stand outside secrets/, so that the API can publish the promoter's. */
const PUBLIC_KEYS = "gate-keys.json";

const privateKeyFile = (side: Side): string => join("secrets", side, "gate.jwk");

function load<T>(home: string, file: string, parse: (json: unknown) => T): T {
  try {
    return parse(JSON.parse(readFileSync(join(home, file), "utf8")));
  } catch (cause) {
    // JSON.parse quotes its input, which may be a private key.
    const why = cause instanceof SyntaxError ? "it is not JSON" : messageOf(cause);
    const remedy = "Restore the file from a backup, or make a new home with: gate init";
    throw new GateError("config_invalid", `Cannot read ${join(home, file)}: ${why}`, remedy);
  }
}

export const readGateKeys = (home: string): GateKeys => load(home, PUBLIC_KEYS, (json) => gateKeys.parse(json));

export async function loadGateSigner(home: string, side: Side): Promise<Signer> {
  const jwk = load(home, privateKeyFile(side), (json) => json as PrivateJwk);
  if (readGateKeys(home)[side].some(({ x }) => x === jwk.x)) return signerOf(jwk);
  throw new GateError(
    "config_invalid",
    `${PUBLIC_KEYS} does not list the key in ${privateKeyFile(side)}, so nothing that it signs could be verified.`,
    "Restore both files from the same backup.",
  );
}

/** Gives a new home its keys. It never replaces one. */
export function createGateKeys(home: string): void {
  if (existsSync(join(home, PUBLIC_KEYS))) return;
  const create = (side: Side): GateKeys[Side] => {
    const [file, jwk] = [join(home, privateKeyFile(side)), generateKey()];
    mkdirSync(dirname(dirname(file)), { recursive: true });
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, `${JSON.stringify(jwk)}\n`, { mode: 0o600, flag: "wx", flush: true });
    return [publicPart(jwk)];
  };
  const keys: GateKeys = { api: create("api"), promoter: create("promoter") };
  writeFileSync(join(home, PUBLIC_KEYS), `${JSON.stringify(keys, null, 2)}\n`, { flush: true });
}
