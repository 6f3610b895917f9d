import { isActive } from "../decide/standing.ts";
import type { Side } from "../home/gate-keys.ts";
import type { Entry } from "../journal/entries.ts";
import { LIMITS } from "../limits.ts";
import type { Identity, Key } from "../policy/identity.ts";
import type { Role } from "../records/fields.ts";
import { isBound } from "../records/oidc-verify.ts";
import type { Kind } from "../records/schemas.ts";
import { thumbprint } from "../records/signer.ts";
import { isSignedBy, parseRecord } from "../records/verify.ts";
import { fault } from "./faults.ts";

/** How long after a change to keys/ a record may be journaled under the old ones: a slow fetch, or a replica behind. */
const LAG_MS = 3600 * 1000;

/** One key in one of the journal's key sets. */
interface Enrolment {
  identity: Identity;
  key: Key;
  set: { replacedAt?: number };
}

/**
 * Who could sign when, by the key sets that either side has journaled. The API's last set alone would not do: it may be
 * that of a replica whose files are old, while the others go on under the promoter's.
 */
export class Signers {
  readonly #gate: string;
  readonly #byKid = new Map<string, Enrolment[]>();
  readonly #latest: Record<Side, Enrolment["set"]> = { api: {}, promoter: {} };

  constructor(gate: string) {
    this.#gate = gate;
  }

  note({ by, at, identities }: Entry<"keys">): void {
    const keys = identities.flatMap((identity) => identity.keys.map((key) => ({ identity, key })));
    const misnamed = keys.find(({ key }) => key.kid !== thumbprint(key.jwk));
    if (misnamed) throw fault(`It gives a key of ${misnamed.identity.name} the id of another key.`);
    const now = Date.parse(at);
    this.#latest[by].replacedAt = now;
    this.#latest[by] = {};
    for (const { identity, key } of keys) {
      const lingering = this.#byKid.get(key.kid)?.filter(({ set }) => now < (set.replacedAt ?? now) + LAG_MS) ?? [];
      this.#byKid.set(key.kid, [...lingering, { identity, key, set: this.#latest[by] }]);
    }
  }

  /**
   * Proves the record's form and signature. Returns the roles that its key stood for when it arrived: none, if the key
   * had been removed, revoked or had expired, or if the record was not fresh.
   */
  async rolesBehind(record: Entry<Kind>): Promise<Role[]> {
    const parsed = parseRecord(record.kind, record.jws);
    const { kid, payload } = parsed;
    if (payload.aud !== this.#gate) throw fault(`It was signed for the gate ${payload.aud}.`);
    if (parsed.jwk) {
      // Its issuer is believed only by an intent that names the issuer's key. Until then it permits nothing.
      if (await isBound(parsed)) return ["runner"];
      throw fault("Its signature or its OIDC token is not for this record.");
    }
    const enrolments = this.#byKid.get(kid)?.filter(({ identity }) => identity.name === record.signer) ?? [];
    const jwk = enrolments[0]?.key.jwk;
    if (!jwk) throw fault(`Its key had never been enrolled for ${record.signer}.`);
    if (!(await isSignedBy(record.jws, jwk))) throw fault(`${record.signer} did not sign it.`);

    const arrived = Date.parse(record.at);
    const isFresh = Math.abs(arrived - payload.iat * 1000) <= LIMITS.clockSkewSeconds * 1000 + LAG_MS;
    return enrolments
      .filter(
        ({ key, set }) => isFresh && isActive(key, arrived - LAG_MS) && arrived - LAG_MS < (set.replacedAt ?? Infinity),
      )
      .flatMap(({ identity }) => identity.roles);
  }
}
