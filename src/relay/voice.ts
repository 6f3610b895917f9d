import type { Authority } from "../decide/facts.ts";
import { isActive, isSuspended } from "../decide/standing.ts";
import { GateError } from "../errors.ts";
import { relayKeyFileOf } from "../home/credentials.ts";
import { isEncrypted, readPrivateKey } from "../home/private-key.ts";
import { receive } from "../intake/receive.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Fields } from "../records/schemas.ts";
import { signerOf } from "../records/signer.ts";

/** Signs a record as the relay and hands it to intake, which judges it like any other. */
export type Voice = <K extends "proposal" | "control">(kind: K, fields: Fields<K>) => Promise<unknown>;

function mayRelay({ keyring, suspended }: Authority, relay: string, kid: string): boolean {
  const { identity, key } = keyring.byKid(kid) ?? {};
  if (identity?.name !== relay || !key) return false;
  return isActive(key, Date.now()) && identity.roles.includes("relay") && !isSuspended(suspended, relay, "relay");
}

/** Throws unless the relay may speak now, since each refused record would add a denial to the journal. */
export async function voiceOf(ledger: Ledger, authority: Authority, relay: string): Promise<Voice> {
  const file = relayKeyFileOf(ledger.home.dir, relay);
  const key = await readPrivateKey(file);
  const signer = isEncrypted(key) ? undefined : await signerOf(key);
  if (signer && mayRelay(authority, relay, signer.kid)) {
    return async (kind, fields) => receive(ledger, kind, await signer.sign(kind, ledger.id, fields), () => {});
  }
  throw new GateError(
    "config_invalid",
    `The key in ${file} does not stand for ${relay} as a relay, or ${relay} is disabled.`,
    `It needs no passphrase, and must be current in keys/${relay}.yaml. To lift a suspension, run: gate enable`,
  );
}
