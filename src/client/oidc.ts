import { randomUUID } from "node:crypto";
import { CompactSign } from "jose/jws/compact/sign";
import { importJWK } from "jose/key/import";
import { GateError, messageOf } from "../errors.ts";
import { nowInSeconds, type Purpose, typOf } from "../records/envelope.ts";
import { audienceFor } from "../records/oidc.ts";
import type { Fields, Kind } from "../records/schemas.ts";
import { generateKey, type PrivateJwk, publicPart, thumbprint } from "../records/signer.ts";
import { type ClientOptions, GateClient } from "./client.ts";

/** Something to be signed, once an issuer has given a token for `audience`. The key is good for nothing else. */
export interface Draft {
  typ: string;
  key: PrivateJwk;
  payload: string;
  audience: string;
}

export function draftOf(purpose: Purpose, aud: string, fields: object): Draft {
  const [typ, key] = [typOf(purpose), generateKey()];
  const payload = JSON.stringify({ aud, iat: nowInSeconds(), jti: randomUUID(), ...fields });
  return { typ, key, payload, audience: audienceFor(typ, thumbprint(key), Buffer.from(payload).toString("base64url")) };
}

export async function signDraft({ typ, key, payload }: Draft, oidc: string): Promise<string> {
  return new CompactSign(Buffer.from(payload))
    .setProtectedHeader({ alg: "Ed25519", kid: thumbprint(key), typ, jwk: publicPart(key), oidc })
    .sign(await importJWK(key, "Ed25519"));
}

/** Asks the job's issuer for a token with this audience. */
export type TokenSource = (audience: string) => Promise<string>;

const ISSUER_TIMEOUT_MS = 30_000;

/** The issuer of a GitHub Actions job that has `id-token: write`. */
export function actionsIssuer(env: NodeJS.ProcessEnv): TokenSource {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: address, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer } = env;
  if (!address || !bearer) {
    const remedy =
      "On GitHub Actions, give this job the permission id-token: write. On GitLab, use gate attest --draft.";
    throw new GateError("usage", "This job cannot ask for an OIDC token.", remedy);
  }
  return async (audience) => {
    try {
      const url = new URL(address);
      url.searchParams.set("audience", audience);
      const headers = { authorization: `Bearer ${bearer}` };
      const reply = await fetch(url, { headers, redirect: "error", signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });
      if (!reply.ok) throw new Error(`it answered ${reply.status}`);
      // An error from parsing would quote the reply, which may hold a token.
      const { value } = (await reply.json().catch(() => ({}))) as { value?: unknown };
      if (typeof value !== "string") throw new Error("its reply holds none");
      return value;
    } catch (cause) {
      throw new GateError("unreachable", `The job's issuer gave no token: ${messageOf(cause)}`, "Run the job again.");
    }
  };
}

/** The gate also holds an access token to the life of the OIDC token inside it, which may be five minutes. */
const TOKEN_SECONDS = 240;

/** A client for a CI job, which has no key. Its issuer vouches for each thing that it signs. */
export class OidcClient extends GateClient {
  readonly #issuer: TokenSource;
  #access?: { jws: string; renewAt: number };

  constructor(options: Pick<ClientOptions, "url" | "allowHttp">, issuer: TokenSource) {
    super({ ...options, key: generateKey() });
    this.#issuer = issuer;
  }

  override sign<K extends Kind>(kind: K, fields: Fields<K>): Promise<string> {
    return this.#vouched(kind, fields);
  }

  override newToken(seconds = TOKEN_SECONDS): Promise<string> {
    const iat = nowInSeconds();
    return this.#vouched("access", { iat, exp: iat + seconds });
  }

  override async token(): Promise<string> {
    if (!this.#access || nowInSeconds() >= this.#access.renewAt) {
      this.#access = { jws: await this.newToken(), renewAt: nowInSeconds() + TOKEN_SECONDS / 4 };
    }
    return this.#access.jws;
  }

  async #vouched(purpose: Purpose, fields: object): Promise<string> {
    const draft = draftOf(purpose, (await this.gate()).id, fields);
    return signDraft(draft, await this.#issuer(draft.audience));
  }
}
