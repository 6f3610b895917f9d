import { sha256 } from "../digest.ts";
import { peek } from "./envelope.ts";

/**
 * A CI job has no enrolled key. It signs with a throw-away one, and the header carries that key (`jwk`) and a token
 * from the job's issuer (`oidc`). The token's audience is a digest of the one thing signed, so the token is good for
 * nothing else and may stand in the journal.
 */

export type Claims = Readonly<Record<string, unknown>>;

/** One of an issuer's public keys. */
export interface IssuerKey {
  issuer: string;
  jwk: { kid?: string; kty?: string };
}

/** `payload` is base64url, as in the JWS. It holds the gate's id, as `aud`. */
export const audienceFor = (typ: string, kid: string, payload: string): string =>
  `promotion-gate:${sha256([typ, kid, payload].join("."))}`;

export interface IssuedToken {
  jwt: string;
  /** Which of the issuer's keys it says signed it. */
  kid: unknown;
  claims: Claims;
}

function tokenIn(jws: string): IssuedToken | undefined {
  const { oidc: jwt } = peek(jws).header as { oidc?: string };
  if (jwt === undefined) return undefined;
  try {
    const { header, payload } = peek(jwt) as { header: { kid?: unknown }; payload: Claims };
    return { jwt, kid: header.kid, claims: { ...payload } };
  } catch {
    return { jwt, kid: undefined, claims: {} };
  }
}

const tokens = new WeakMap<object, IssuedToken | undefined>();

/** The token in a JWS's header, with nothing checked. There is none in what an enrolled key signs. */
export function tokenOf(signed: { jws: string }): IssuedToken | undefined {
  if (!tokens.has(signed)) tokens.set(signed, tokenIn(signed.jws));
  return tokens.get(signed);
}

export const claimsOf = (signed: { jws: string }): Claims | undefined => tokenOf(signed)?.claims;
