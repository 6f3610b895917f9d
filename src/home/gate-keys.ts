import {
  accessSync,
  chownSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { GateError, messageOf } from "../errors.ts";
import { generateKey, type PrivateJwk, publicPart, type Signer, signerOf } from "../records/signer.ts";
import type { Head } from "../records/statements.ts";
import { type GateKey, type GateKeys, gateKeys } from "../views/gate-keys.ts";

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

export function readGatePrivateKey(home: string, side: Side): PrivateJwk {
  const jwk = load(home, privateKeyFile(side), (json) => json as PrivateJwk);
  if (readGateKeys(home)[side].some(({ x, revoked_after }) => x === jwk.x && !revoked_after)) return jwk;
  throw new GateError(
    "config_invalid",
    `${PUBLIC_KEYS} revokes or does not list the key in ${privateKeyFile(side)}, so nothing that it signs could be verified.`,
    `Restore both files from the same backup, or run: gate gate-key rotate ${side}`,
  );
}

/** It looks at the files each time it signs, so a rotation needs no restart and a revoked key signs nothing more. */
export async function loadGateSigner(home: string, side: Side): Promise<Signer> {
  let jwk = readGatePrivateKey(home, side);
  let signer = await signerOf(jwk);
  return {
    get kid() {
      return signer.kid;
    },
    async sign(...statement) {
      const current = readGatePrivateKey(home, side);
      if (current.x !== jwk.x) [signer, jwk] = [await signerOf(current), current];
      return signer.sign(...statement);
    },
  };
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

/** Whole or not at all, and still its owner's when root does it. */
function replace(file: string, json: object, mode: number): void {
  const [draft, { uid, gid }] = [`${file}.${process.pid}`, statSync(existsSync(file) ? file : dirname(file))];
  writeFileSync(draft, `${JSON.stringify(json, null, 2)}\n`, { mode, flush: true });
  if (process.getuid?.() === 0) chownSync(draft, uid, gid);
  renameSync(draft, file);
}

/** The public half is listed first: in the other order, a crash could leave a key in use that no one can verify. */
export function rotateGateKey(home: string, side: Side): GateKey {
  const [keys, jwk, file] = [readGateKeys(home), generateKey(), join(home, privateKeyFile(side))];
  accessSync(dirname(file), constants.W_OK);
  replace(join(home, PUBLIC_KEYS), { ...keys, [side]: [...keys[side], publicPart(jwk)] }, 0o644);
  replace(file, jwk, 0o600);
  return publicPart(jwk);
}

/** When a side's key was last replaced, in seconds since 1970. */
export const rotatedAt = (home: string, side: Side): number =>
  Math.floor(statSync(join(home, privateKeyFile(side))).mtimeMs / 1000);

/** Each of `leaked` then counts up to `last`, and no further. */
export function revokeGateKeys(home: string, side: Side, leaked: GateKey[], last: Head): void {
  const keys = readGateKeys(home);
  const marked = keys[side].map((key) => (leaked.some(({ x }) => x === key.x) ? { ...key, revoked_after: last } : key));
  replace(join(home, PUBLIC_KEYS), { ...keys, [side]: marked }, 0o644);
}
