import { createPrivateKey, generateKeyPairSync, hash, randomUUID, sign } from "node:crypto";
import { nowInSeconds, type Purpose, typOf } from "./envelope.ts";

export interface PublicJwk {
  kty: "OKP";
  crv: "Ed25519";
  x: string;
}

export interface PrivateJwk extends PublicJwk {
  d: string;
}

export interface Signer {
  kid: string;
  /** Signs `fields` for the gate `audience`, adding `aud`, `iat` and `jti`. */
  sign(purpose: Purpose, audience: string, fields: object): Promise<string>;
}

/** By way of PEM: Node 20 can deadlock when a key that it has just generated is exported as a JWK. */
export function generateKey(): PrivateJwk {
  const { privateKey } = generateKeyPairSync("ed25519", {
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
  return createPrivateKey(privateKey).export({ format: "jwk" }) as PrivateJwk;
}

export const publicPart = ({ kty, crv, x }: PublicJwk): PublicJwk => ({ kty, crv, x });

/** RFC 7638: the required members, in alphabetical order. */
export const thumbprint = ({ crv, kty, x }: PublicJwk): string =>
  hash("sha256", JSON.stringify({ crv, kty, x }), "base64url");

const encoded = (part: object): string => Buffer.from(JSON.stringify(part)).toString("base64url");

/** Every command signs a token, and loading jose would be a quarter of its time. Verifying is left to jose. */
export async function signerOf(jwk: PrivateJwk): Promise<Signer> {
  const [kid, key] = [thumbprint(jwk), createPrivateKey({ key: { ...publicPart(jwk), d: jwk.d }, format: "jwk" })];
  return {
    kid,
    async sign(purpose, aud, fields) {
      const header = encoded({ alg: "Ed25519", kid, typ: typOf(purpose) });
      const input = `${header}.${encoded({ aud, iat: nowInSeconds(), jti: randomUUID(), ...fields })}`;
      return `${input}.${sign(null, Buffer.from(input), key).toString("base64url")}`;
    },
  };
}
