import { isActive } from "../decide/standing.ts";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { Identity, Key } from "../policy/identity.ts";
import type { Keyring } from "../policy/keyring.ts";
import { nowInSeconds } from "../records/envelope.ts";
import { isSignedBy, type Parsed } from "../records/verify.ts";

export interface Keyholder {
  identity: Identity;
  key: Key;
}

export function keyholderFor(keyring: Keyring, kid: string): Keyholder {
  const found = keyring.byKid(kid);
  if (found) return found;
  throw new GateError(
    "unknown_key",
    "No valid key file in this gate's keys/ holds the signing key.",
    "An operator enrols it (gate key new NAME --role ROLE --home DIR), or looks for a bad key file: gate policy check",
  );
}

/** Who signed it. The signer is known from the key alone. */
export async function authenticate(keyring: Keyring, { jws, kid }: Parsed<unknown>): Promise<Keyholder> {
  const holder = keyholderFor(keyring, kid);
  if (await isSignedBy(jws, holder.key.jwk)) return holder;
  throw new GateError(
    "bad_signature",
    "The signature does not match the key and the content.",
    "Sign header.payload again, exactly as it is sent.",
  );
}

/** The key may sign now, by the gate's clock, and it signed for this gate. */
export function assertForUs(gate: string, { identity, key }: Keyholder, { aud }: { aud: string }): void {
  if (!isActive(key, Date.now())) {
    const message = `This key of ${identity.name} ${key.revoked ? "is revoked" : "has expired"}.`;
    throw new GateError("key_inactive", message, "An operator gives it a new one: gate key rotate");
  }
  if (aud !== gate)
    throw new GateError("wrong_audience", `It was signed for the gate ${aud}.`, `Sign it with aud set to ${gate}`);
}

export function assertRecent({ iat }: { iat: number }): void {
  const age = nowInSeconds() - iat;
  if (Math.abs(age) <= LIMITS.clockSkewSeconds) return;
  throw new GateError(
    "record_expired",
    `Its iat is ${Math.abs(age)} seconds ${age > 0 ? "behind" : "ahead of"} the gate's clock, and ${LIMITS.clockSkewSeconds} are allowed.`,
    "Sign it again, with iat in seconds. If this repeats, set the signer's clock.",
  );
}
