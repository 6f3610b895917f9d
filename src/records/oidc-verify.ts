import { compactVerify } from "jose/jws/compact/verify";
import { importJWK } from "jose/key/import";
import { LIMITS } from "../limits.ts";
import { peek, type Received } from "./envelope.ts";
import { audienceFor, type Claims, type IssuedToken, type IssuerKey, tokenOf } from "./oidc.ts";
import { thumbprint } from "./signer.ts";
import { isSignedBy, type Parsed, parseRecord } from "./verify.ts";

/** The key's type chooses the algorithm. A token never does. */
const ALGORITHMS = new Map([
  ["RSA", "RS256"],
  ["EC", "ES256"],
]);

/** The header's own key signed the JWS, and the token was asked for with exactly that key and payload in mind. */
export async function isBound(parsed: Parsed<unknown>): Promise<boolean> {
  const { jws, kid, jwk } = parsed;
  const { typ } = peek(jws).header as { typ: string };
  const audience = audienceFor(typ, kid, jws.split(".")[1] ?? "");
  const audiences = [tokenOf(parsed)?.claims.aud].flat();
  if (!jwk || thumbprint(jwk) !== kid || audiences.length !== 1 || audiences[0] !== audience) return false;
  return isSignedBy(jws, jwk);
}

export const isNamedBy = ({ kid, claims }: IssuedToken, { issuer, jwk }: IssuerKey): boolean =>
  issuer === claims.iss && jwk.kid === kid;

/** Which of these keys signed the token, if any did. */
export async function signerAmong(keys: IssuerKey[], token: IssuedToken): Promise<IssuerKey | undefined> {
  for (const key of keys.filter((each) => isNamedBy(token, each))) {
    const algorithm = ALGORITHMS.get(key.jwk.kty ?? "");
    const verified =
      algorithm &&
      (await importJWK(key.jwk, algorithm)
        .then((imported) => compactVerify(token.jwt, imported, { algorithms: [algorithm] }))
        .catch(() => undefined));
    if (verified) return key;
  }
  return undefined;
}

/** Whether a token was in its life at `time`, give or take `leeway`. Both are in seconds. */
export function isLiveAt({ iat, nbf = iat, exp }: Claims, time: number, leeway: number): boolean {
  return typeof nbf === "number" && typeof exp === "number" && nbf - leeway <= time && time < exp + leeway;
}

type Arrived = Pick<Received, "kind" | "jws" | "at">;

/**
 * The key with which an issuer vouched for this record when it arrived. Whether the token's claims are those of a
 * runner is for the evaluator to say, under the key files in force.
 */
export async function issuerKeyOf(gate: string, record: Arrived, keys: IssuerKey[]): Promise<IssuerKey | undefined> {
  try {
    const parsed = parseRecord(record.kind, record.jws);
    const token = tokenOf(parsed);
    // The journal's time is a little later than the moment at which the token was judged, so this leeway is wider.
    const wasLive = token && isLiveAt(token.claims, Date.parse(record.at) / 1000, LIMITS.clockSkewSeconds);
    return wasLive && parsed.payload.aud === gate && (await isBound(parsed))
      ? await signerAmong(keys, token)
      : undefined;
  } catch {
    return undefined;
  }
}

export const isIssued = async (gate: string, record: Arrived, keys: IssuerKey[]): Promise<boolean> =>
  (await issuerKeyOf(gate, record, keys)) !== undefined;
