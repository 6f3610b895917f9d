import { compactVerify } from "jose/jws/compact/verify";
import { importJWK } from "jose/key/import";
import * as z from "zod";
import { GateError } from "../errors.ts";
import { publicJwk } from "../policy/public-key.ts";
import { some } from "../text.ts";
import { type Purpose, peek, typOf } from "./envelope.ts";
import { line, seconds } from "./fields.ts";
import { type Kind, PAYLOADS, type Payload } from "./schemas.ts";
import type { PublicJwk } from "./signer.ts";
import { thumbprint } from "./signer.ts";
import type { Statement, Statements } from "./statements.ts";

const ALGORITHMS = ["Ed25519", "EdDSA"];
const COMPACT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

const headerSchema = z.strictObject({ alg: z.enum(ALGORITHMS), kid: line, typ: line });
/** See oidc.ts. A CI job can report a check, and read or upload what that takes. It can sign nothing else. */
const ciHeaderSchema = headerSchema
  .extend({ jwk: publicJwk.optional(), oidc: z.string().max(8192).regex(COMPACT, "must be a JWT").optional() })
  .refine(({ jwk, oidc }) => !jwk === !oidc, "jwk and oidc go together");
const headerSchemaOf = (purpose: Purpose): z.ZodType<z.infer<typeof ciHeaderSchema>> =>
  purpose === "evidence" || purpose === "access" ? ciHeaderSchema : headerSchema;
const statementSchema = z.looseObject({ aud: line });
const tokenSchema = z.strictObject({ aud: line, iat: seconds, exp: seconds, jti: line.optional() });

export interface Parsed<P> {
  jws: string;
  kid: string;
  /** A CI job's throw-away key. */
  jwk?: PublicJwk;
  payload: P;
}

function malformed(purpose: Purpose, cause: string): GateError {
  return purpose === "access"
    ? new GateError("token_invalid", `The access token ${cause}.`, "Make a new one with: gate token")
    : new GateError(
        "malformed_record",
        `The ${purpose} ${cause}.`,
        "Correct it and sign again. /openapi.json has every field.",
      );
}

function explain({ issues }: z.ZodError): string {
  const lines = issues.map(({ path, message }) => (path.length ? `${z.core.toDotPath(path)}: ${message}` : message));
  return some(
    lines.map((text) => text.slice(0, 300)),
    5,
  );
}

function unwrap(purpose: Purpose, jws: string): ReturnType<typeof peek> {
  if (!COMPACT.test(jws)) throw malformed(purpose, "is not a compact JWS: three base64url parts joined by dots");
  try {
    return peek(jws);
  } catch {
    throw malformed(purpose, "has a header or a payload that is not JSON");
  }
}

function parse<P>(purpose: Purpose, jws: string, schema: z.ZodType<P>): Parsed<P> {
  const raw = unwrap(purpose, jws);
  const header = headerSchemaOf(purpose).safeParse(raw.header);
  if (!header.success) throw malformed(purpose, `has a bad header (${explain(header.error)})`);
  if (header.data.typ !== typOf(purpose)) {
    throw malformed(purpose, `must have typ ${typOf(purpose)}, not ${header.data.typ}`);
  }
  const payload = schema.safeParse(raw.payload);
  if (!payload.success) throw malformed(purpose, `does not fit its schema (${explain(payload.error)})`);
  return { jws, kid: header.data.kid, jwk: header.data.jwk, payload: payload.data };
}

/** Checks form alone. The signature is not yet verified. */
export const parseRecord = <K extends Kind>(kind: K, jws: string): Parsed<Payload<K>> =>
  parse(kind, jws, PAYLOADS[kind] as z.ZodType as z.ZodType<Payload<K>>);

export const parseToken = (jws: string): Parsed<z.infer<typeof tokenSchema>> => parse("access", jws, tokenSchema);

const imported = new WeakMap<PublicJwk, ReturnType<typeof importJWK>>();

export async function isSignedBy(jws: string, jwk: PublicJwk): Promise<boolean> {
  const key = imported.get(jwk) ?? importJWK(jwk, "Ed25519");
  imported.set(jwk, key);
  return compactVerify(jws, await key, { algorithms: ALGORITHMS }).then(
    () => true,
    () => false,
  );
}

/** The payload of one of the gate's own statements, if one of `keys` signed it for the gate `audience`. */
export async function verifyStatement<S extends keyof Statements>(
  purpose: S,
  jws: string,
  audience: string,
  keys: PublicJwk[],
): Promise<Statement<S> | undefined> {
  const { kid, payload } = parse(purpose, jws, statementSchema);
  for (const jwk of keys) {
    if (kid !== thumbprint(jwk)) continue;
    if (payload.aud === audience && (await isSignedBy(jws, jwk))) return payload as unknown as Statement<S>;
  }
  return undefined;
}
