import { generateKeyPairSync, randomUUID } from "node:crypto";
import { calculateJwkThumbprint } from "jose/jwk/thumbprint";
import { CompactSign } from "jose/jws/compact/sign";
import { importJWK } from "jose/key/import";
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

export const generateKey = (): PrivateJwk =>
  generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" }) as PrivateJwk;

export const publicPart = ({ kty, crv, x }: PublicJwk): PublicJwk => ({ kty, crv, x });

export async function signerOf(jwk: PrivateJwk): Promise<Signer> {
  const [kid, key] = await Promise.all([
    calculateJwkThumbprint(jwk),
    importJWK({ ...publicPart(jwk), d: jwk.d }, "Ed25519"),
  ]);
  return {
    kid,
    sign(purpose, aud, fields) {
      const payload = JSON.stringify({ aud, iat: nowInSeconds(), jti: randomUUID(), ...fields });
      return new CompactSign(Buffer.from(payload))
        .setProtectedHeader({ alg: "Ed25519", kid, typ: typOf(purpose) })
        .sign(key);
    },
  };
}
