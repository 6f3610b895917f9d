import { timingSafeEqual } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";

const FILE = "secrets/api/metrics-token";
const SHORTEST = 32;
const REMEDY = `An operator writes one, and gives Prometheus a copy: openssl rand -hex 32 > ${FILE}`;

async function readToken(home: string): Promise<string> {
  const text = await readFile(join(home, FILE), "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    if (code === "ENOENT") throw new GateError("not_found", "Metrics are off, since no scrape token is set.", REMEDY);
    throw new GateError("config_invalid", `Cannot read ${FILE}: ${code}.`, "Let the API's account read it.");
  });
  const token = text.trim();
  if (token.length >= SHORTEST && /^[!-~]+$/.test(token)) return token;
  const message = `${FILE} does not hold a token of ${SHORTEST} characters or more, alone on one line of UTF-8.`;
  throw new GateError("config_invalid", message, REMEDY);
}

/**
 * Metrics cover every repository and every review, so no identity's access token opens them. Only a secret in the
 * API's own folder does: whoever can read that can read the database anyway.
 */
export async function assertScraper(home: string, authorization = ""): Promise<void> {
  const [, given = ""] = /^Bearer +(\S+)$/i.exec(authorization) ?? [];
  if (timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(await readToken(home))))) return;
  const remedy = `Send Authorization: Bearer TOKEN, with the token in ${FILE}`;
  throw new GateError("token_invalid", "This call needs the scrape token.", remedy);
}
