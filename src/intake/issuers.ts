import { setTimeout as sleep } from "node:timers/promises";
import { GateError, messageOf } from "../errors.ts";
import type { Issuer } from "../policy/oidc.ts";
import type { IssuedToken, IssuerKey } from "../records/oidc.ts";
import { isNamedBy, signerAmong } from "../records/oidc-verify.ts";
import { batching, Serial } from "../turns.ts";

/** However many tokens name a key that is not known, an issuer is asked no more often than this. */
const REST_MS = 1000;
/** A key that the issuer has withdrawn is believed for at most this long. */
const FRESH_MS = 600_000;

type Address = Pick<Issuer, "issuer" | "keys_url">;

async function download({ issuer, keys_url }: Address): Promise<IssuerKey[]> {
  const remote = (await import("jose/jwks/remote")).createRemoteJWKSet(new URL(keys_url));
  await remote.reload().catch((cause) => {
    throw new GateError(
      "remote_unavailable",
      `Cannot get the keys of ${issuer} from ${keys_url}: ${messageOf(cause)}`,
      "Try again. If it lasts, an operator checks that address, and that both of the gate's processes can reach it.",
      { cause },
    );
  });
  return remote.jwks()?.keys.map((jwk) => ({ issuer, jwk })) ?? [];
}

/** What one issuer publishes. Its address comes from a key file, never from a token. */
export class PublishedKeys {
  readonly #address: Address;
  readonly #turns = new Serial();
  #askedAt = -Infinity;
  #last?: { keys: IssuerKey[]; at: number };

  constructor(address: Address) {
    this.#address = address;
  }

  /** From a request that began after the call. Calls share requests, which keep their distance even when they fail. */
  readonly fetch: () => Promise<IssuerKey[]> = batching<void, IssuerKey[]>(
    (start) => this.#turns.run(() => sleep(Math.max(0, this.#askedAt + REST_MS - performance.now())).then(start)),
    async () => {
      this.#askedAt = performance.now();
      this.#last = { at: Date.now(), keys: await download(this.#address) };
      return this.#last.keys;
    },
  );

  /** Asks again only when what is known is old, or lacks the token's key. */
  async for(token: IssuedToken): Promise<IssuerKey[]> {
    const { keys = [], at = 0 } = this.#last ?? {};
    return Date.now() - at < FRESH_MS && keys.some((key) => isNamedBy(token, key)) ? keys : this.fetch();
  }
}

export const addressOf = ({ issuer, keys_url }: Address): string => `${issuer} ${keys_url}`;

const published = new Map<string, PublishedKeys>();

/** Whether the issuer signed the token, with a key that it publishes now. */
export async function isFromIssuer(issuer: Issuer, token: IssuedToken): Promise<boolean> {
  const keys = published.get(addressOf(issuer)) ?? new PublishedKeys(issuer);
  published.set(addressOf(issuer), keys);
  return (await signerAmong(await keys.for(token), token)) !== undefined;
}
