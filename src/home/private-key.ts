import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { GateError } from "../errors.ts";
import type { PrivateJwk, PublicJwk } from "../records/signer.ts";

/** A JWK whose `d` is sealed under a passphrase. The public half stays readable. */
export interface EncryptedJwk extends PublicJwk {
  encrypted: { scheme: typeof SCHEME; salt: string; iv: string; d: string; tag: string };
}

export type StoredKey = PrivateJwk | EncryptedJwk;

const SCHEME = "scrypt-17-8-1+A256GCM";
/** Each guess costs 128 MiB of memory. */
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 256 * 1024 * 1024 };
const GCM = { authTagLength: 16 };
const KEY_BYTES = /^[\w-]{43}$/;

const bytes = (text: string): Buffer => Buffer.from(text, "base64url");

/** Keyboards spell an accent in more than one way. */
const derive = (passphrase: string, salt: string): Buffer =>
  scryptSync(passphrase.normalize("NFKC"), bytes(salt), 32, SCRYPT);

export const isEncrypted = (key: StoredKey): key is EncryptedJwk => "encrypted" in key;

export function encryptKey({ kty, crv, x, d }: PrivateJwk, passphrase: string): EncryptedJwk {
  const [salt, iv] = [randomBytes(16).toString("base64url"), randomBytes(12).toString("base64url")];
  const cipher = createCipheriv("aes-256-gcm", derive(passphrase, salt), bytes(iv), GCM).setAAD(bytes(x));
  const sealed = Buffer.concat([cipher.update(bytes(d)), cipher.final()]).toString("base64url");
  const tag = cipher.getAuthTag().toString("base64url");
  return { kty, crv, x, encrypted: { scheme: SCHEME, salt, iv, d: sealed, tag } };
}

export function decryptKey({ kty, crv, x, encrypted }: EncryptedJwk, passphrase: string): PrivateJwk {
  try {
    const decipher = createDecipheriv("aes-256-gcm", derive(passphrase, encrypted.salt), bytes(encrypted.iv), GCM);
    decipher.setAAD(bytes(x)).setAuthTag(bytes(encrypted.tag));
    const d = Buffer.concat([decipher.update(bytes(encrypted.d)), decipher.final()]).toString("base64url");
    return { kty, crv, x, d };
  } catch (cause) {
    const remedy = "Nothing was signed. Try again; if the passphrase is right, the key file is damaged.";
    throw new GateError("bad_input", "That passphrase does not open the key.", remedy, { cause });
  }
}

/** The parser's own complaint is dropped: it would quote the secret. */
function parseKey(text: string): StoredKey | undefined {
  try {
    const key = JSON.parse(text);
    const isEd25519 = key.kty === "OKP" && key.crv === "Ed25519" && KEY_BYTES.test(key.x);
    return isEd25519 && (isEncrypted(key) ? key.encrypted.scheme === SCHEME : KEY_BYTES.test(key.d)) ? key : undefined;
  } catch {
    return undefined;
  }
}

export async function readPrivateKey(file: string): Promise<StoredKey> {
  const remedy = "Name the .jwk file that gate key new wrote.";
  // Every later message names the file, and would give the secret away.
  if (file.includes('"d"'))
    throw new GateError("usage", "The key was given itself, in place of its file's path.", remedy);
  const content = await readFile(file).catch((cause) => {
    throw new GateError("bad_input", `Cannot read the key ${file} (${cause.code}).`, remedy, { cause });
  });
  const key = parseKey(new TextDecoder().decode(content));
  if (!key) throw new GateError("bad_input", `${file} is not a private Ed25519 key in JWK form.`, remedy);
  return key;
}

export const keyExists = (file: string): GateError =>
  new GateError("bad_input", `${file} exists, and a key is never overwritten.`, "Choose another place with --out FILE");

/** Only its owner can read the file, from the moment that it exists. */
export async function writePrivateKey(file: string, key: StoredKey): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, `${JSON.stringify(key, null, 2)}\n`, { flag: "wx", mode: 0o600, flush: true }).catch(
    (error) => {
      throw error.code === "EEXIST" ? keyExists(file) : error;
    },
  );
}
