import { isActive } from "../decide/standing.ts";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { Identity, Key } from "../policy/identity.ts";
import type { Keyring } from "../policy/keyring.ts";
import type { Issuer } from "../policy/oidc.ts";
import { nowInSeconds } from "../records/envelope.ts";
import { type Claims, type IssuedToken, tokenOf } from "../records/oidc.ts";
import { isBound, isLiveAt } from "../records/oidc-verify.ts";
import { isSignedBy, type Parsed } from "../records/verify.ts";
import { isFromIssuer } from "./issuers.ts";

const TOKEN_LEEWAY_SECONDS = 60;

/** An identity, known by an enrolled key or by its issuer's token. */
export type Keyholder = { identity: Identity } & ({ key: Key } | { issuer: Issuer; token: IssuedToken });

function runnerFor(keyring: Keyring, token: IssuedToken): Keyholder {
  const found = keyring.byClaims(token.claims);
  if (found) return { ...found, token };
  throw new GateError(
    "unknown_key",
    "The OIDC token's issuer and claims fit no valid key file in this gate's keys/, or more than one.",
    "An operator compares this job with oidc.claims in the runner's key file, or looks for a bad file: gate policy check",
  );
}

/** Whose it would be, if its signature held. */
export function keyholderFor(keyring: Keyring, parsed: Parsed<unknown>): Keyholder {
  const token = parsed.jwk && tokenOf(parsed);
  if (token) return runnerFor(keyring, token);
  const found = keyring.byKid(parsed.kid);
  if (found) return found;
  throw new GateError(
    "unknown_key",
    "No valid key file in this gate's keys/ holds the signing key.",
    "An operator enrols it (gate key new NAME --role ROLE --home DIR), or looks for a bad key file: gate policy check",
  );
}

/** Who signed it. The signer is known from the key or the token alone. */
export async function authenticate(keyring: Keyring, parsed: Parsed<unknown>): Promise<Keyholder> {
  const holder = keyholderFor(keyring, parsed);
  if ("token" in holder) {
    if ((await isBound(parsed)) && (await isFromIssuer(holder.issuer, holder.token))) return holder;
    throw new GateError(
      "bad_signature",
      "The OIDC token is not signed by its issuer, or was asked for with another key or content in mind.",
      "Ask the issuer for a new token for each record, as gate attest --oidc does.",
    );
  }
  if (await isSignedBy(parsed.jws, holder.key.jwk)) return holder;
  throw new GateError(
    "bad_signature",
    "The signature does not match the key and the content.",
    "Sign header.payload again, exactly as it is sent.",
  );
}

/** The key may sign now, by the gate's clock, and it signed for this gate. */
export function assertForUs(gate: string, holder: Keyholder, { aud }: { aud: string }): void {
  if ("key" in holder && !isActive(holder.key, Date.now())) {
    const message = `This key of ${holder.identity.name} ${holder.key.revoked ? "is revoked" : "has expired"}.`;
    throw new GateError("key_inactive", message, "An operator gives it a new one: gate key rotate");
  }
  if (aud !== gate) {
    throw new GateError("wrong_audience", `It was signed for the gate ${aud}.`, `Sign it with aud set to ${gate}`);
  }
}

export function assertIssuedNow(claims: Claims, code: "record_expired" | "token_invalid"): void {
  if (isLiveAt(claims, nowInSeconds(), TOKEN_LEEWAY_SECONDS)) return;
  throw new GateError(
    code,
    "By the gate's clock, the OIDC token has expired or is not valid yet.",
    "Run the job again. If this repeats, set the gate's clock.",
  );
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
