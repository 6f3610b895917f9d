import type { Dossier } from "../decide/facts.ts";
import type { Keyring } from "../policy/keyring.ts";
import type { Received } from "../records/envelope.ts";
import { claimsOf } from "../records/oidc.ts";
import type { PublicJwk } from "../records/signer.ts";
import { isSignedBy, parseRecord } from "../records/verify.ts";

/** The promoter takes no one's word that a row is a record. It checks form, audience and signature again. */

const proven = new WeakSet<Received>();

export async function isGenuine(gate: string, record: Received, jwk: PublicJwk): Promise<boolean> {
  if (proven.has(record)) return true;
  try {
    const parsed = parseRecord(record.kind, record.jws);
    if (parsed.jwk || parsed.payload.aud !== gate || !(await isSignedBy(record.jws, jwk))) return false;
  } catch {
    return false;
  }
  proven.add(record);
  return true;
}

/** The records of a dossier that could permit something, but for its retries. */
export function permitsIn({ proposals, task, verdicts, approvals, waivers, overrides, evidence }: Dossier): Received[] {
  return [...proposals, ...(task ? [task] : []), ...verdicts, ...approvals, ...waivers, ...overrides, ...evidence];
}

/** The ids of those that no key in `keyring` signed or, where they carry an OIDC token, no issuer vouched for. */
export async function unverifiedAmong(
  gate: string,
  keyring: Keyring,
  records: Received[],
  isVouchedFor: (record: Received) => Promise<boolean>,
): Promise<Set<string>> {
  const doubted = records.filter((record) => !proven.has(record));
  const verified = await Promise.all(
    doubted.map((record) => {
      if (claimsOf(record)) return isVouchedFor(record);
      const key = keyring.byKid(record.kid)?.key;
      return key !== undefined && isGenuine(gate, record, key.jwk);
    }),
  );
  return new Set(doubted.filter((_, i) => !verified[i]).map(({ id }) => id));
}
