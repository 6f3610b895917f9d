import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { GateError } from "../errors.ts";
import { encryptKey, keyExists, writePrivateKey } from "../home/private-key.ts";
import { exposureOf } from "../home/private-key-place.ts";
import type { Identity } from "../policy/identity.ts";
import type { PrivateJwk } from "../records/signer.ts";
import { warn } from "./output.ts";
import { newPassphrase, type PassphraseSource } from "./prompt.ts";

export interface Keeping extends PassphraseSource {
  out?: string;
  /** False after --no-passphrase. */
  passphrase: boolean;
}

export interface KeptKey {
  file: string;
  encrypted: boolean;
}

/** Writes a new private key at `--out` or else at `usual`. A person's is encrypted, so that their agents cannot use it. */
export async function keepKey(
  key: PrivateJwk,
  kind: Identity["kind"],
  usual: string,
  options: Keeping,
): Promise<KeptKey> {
  const file = resolve(options.out ?? usual);
  if (existsSync(file)) throw keyExists(file);
  const exposure = exposureOf(file);
  if (exposure && !options.out) {
    throw new GateError("bad_input", `${file} would be inside ${exposure}`, "Choose a private place with --out FILE");
  }
  if (exposure) warn(`${file} is inside ${exposure}. Take care that it is never committed or shared.`);

  const encrypted = options.passphraseFile !== undefined || (kind === "human" && options.passphrase);
  await writePrivateKey(file, encrypted ? encryptKey(key, await newPassphrase(options)) : key);
  return { file, encrypted };
}
