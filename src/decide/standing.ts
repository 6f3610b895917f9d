import type { Identity, Key } from "../policy/identity.ts";
import { isListed, type Keyring } from "../policy/keyring.ts";
import type { Received } from "../records/envelope.ts";
import type { Role } from "../records/fields.ts";
import { claimsOf } from "../records/oidc.ts";
import type { Authority, Dossier, Suspensions } from "./facts.ts";

type Signed = Pick<Received, "id" | "jws" | "kid" | "signer">;

/** Whether a key may sign at `time`, in milliseconds. A revoked key never could. */
export const isActive = (key: Key, time: number): boolean =>
  !key.revoked && (key.expires === undefined || time < key.expires * 1000);

export const isSuspended = ({ identities, roles }: Suspensions, name: string, role: Role): boolean =>
  identities.has(name) || roles.has(role);

function holderNow(keyring: Keyring, record: Signed): Identity | undefined {
  const found = keyring.byKid(record.kid);
  // Expiry is judged on arrival: what was received keeps counting.
  if (found) return found.key.revoked ? undefined : found.identity;
  const claims = claimsOf(record);
  return claims && keyring.byClaims(claims)?.identity;
}

/** The identity behind a record, if its key or its pins still stand and it still holds the role. It may be disabled. */
export function keyholderOf({ keyring, unverified }: Authority, record: Signed, role: Role): Identity | undefined {
  const identity = holderNow(keyring, record);
  if (identity?.name !== record.signer || unverified?.has(record.id)) return undefined;
  return identity.roles.includes(role) ? identity : undefined;
}

/** The identity on whose word a record may permit something now. Every permit passes through here. */
export function voucherOf(authority: Authority, record: Signed, role: Role, list?: string[]): Identity | undefined {
  const identity = keyholderOf(authority, record, role);
  if (!identity || isSuspended(authority.suspended, identity.name, role)) return undefined;
  return !list || isListed(list, identity) ? identity : undefined;
}

/** The builder for whom a proposal speaks: its signer, or the author that a relay names. */
export function builderOf({ keyring }: Authority, { signer, payload }: Received<"proposal">): Identity | undefined {
  return payload.author === undefined ? keyring.get(signer) : keyring.byLogin(payload.author);
}

/** The builders of any revision of the request, or of an identical change. */
export function authorsOf(
  authority: Authority,
  { proposals, twins }: Pick<Dossier, "proposals" | "twins">,
): Set<string> {
  return new Set([...proposals, ...twins].flatMap((p) => [p.builder, builderOf(authority, p)?.name ?? p.builder]));
}

export const distinctSigners = (records: { signer: string }[]): string[] => [...new Set(records.map((r) => r.signer))];
