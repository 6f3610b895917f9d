import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { sha256 } from "../digest.ts";
import { nowInSeconds, peek } from "../records/envelope.ts";
import type { PublicJwk } from "../records/signer.ts";
import type { GateClient } from "./client.ts";

const LIFE_SECONDS = 8 * 3600;
const SPARE_SECONDS = 600;

function isFresh(token: string): boolean {
  return (peek(token).payload as { exp: number }).exp > nowInSeconds() + SPARE_SECONDS;
}

async function store(file: string, token: string): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(draft, token, { mode: 0o600 });
  await rename(draft, file);
}

/**
 * An access token that outlives the process, so that reading with an encrypted key does not ask for its passphrase
 * each time. A token decides nothing: whoever takes it can read, but cannot approve.
 */
export async function cachedToken(client: GateClient, key: PublicJwk): Promise<string> {
  const { id } = await client.gate();
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const file = join(cache, "promotion-gate", "tokens", sha256(`${client.url.href} ${id} ${key.x}`));
  const kept = await readFile(file, "utf8")
    .then((token) => isFresh(token) && token)
    .catch(() => false as const);
  if (kept) return kept;
  const token = await client.newToken(LIFE_SECONDS);
  // Where nothing can be written, the next command only has to ask again.
  await store(file, token).catch(() => {});
  return token;
}
