import { isSuspended } from "../decide/standing.ts";
import { GateError } from "../errors.ts";
import { assertForUs, assertIssuedNow, authenticate, keyholderFor } from "../intake/authenticate.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { LIMITS } from "../limits.ts";
import type { Viewer } from "../reads/viewer.ts";
import { nowInSeconds } from "../records/envelope.ts";
import { parseToken } from "../records/verify.ts";

const REMEMBERED = 1000;

const invalid = (message: string): GateError =>
  new GateError("token_invalid", message, "Send Authorization: Bearer TOKEN, with a new token from: gate token");

function assertLive({ iat, exp }: { iat: number; exp: number }): void {
  const now = nowInSeconds();
  if (exp <= now) throw invalid("The access token has expired.");
  if (iat > now + LIMITS.clockSkewSeconds) throw invalid("The access token's iat is ahead of the gate's clock.");
  if (exp - iat > LIMITS.tokenSeconds) {
    throw invalid(`An access token may last ${LIMITS.tokenSeconds / 3600} hours at most.`);
  }
}

/** Only a token's signature is remembered. Its key, its identity and its life are judged on every call. */
export class Tokens {
  readonly #ledger: Ledger;
  readonly #verified = new Map<string, ReturnType<typeof parseToken>>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** The caller, with the journal and the home's files as they are now. One that was woken by the journal need not catch up. */
  async viewerOf(authorization: string | undefined, { catchUp = true } = {}): Promise<Viewer> {
    const ledger = this.#ledger;
    const jws = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!jws) throw invalid("This call needs an access token.");
    const known = this.#verified.get(jws);
    const token = known ?? parseToken(jws);
    const config = await ledger.configs.current();
    const holder = known ? keyholderFor(config.keyring, token) : await authenticate(config.keyring, token);
    assertForUs(ledger.id, holder, token.payload);
    assertLive(token.payload);
    if ("token" in holder) assertIssuedNow(holder.token.claims, "token_invalid");
    if (this.#verified.size >= REMEMBERED) this.#verified.clear();
    this.#verified.set(jws, token);

    if (catchUp) await ledger.journal.catchUp();
    const suspended = await ledger.situations.suspensions(ledger.journal.reading());
    const { identity } = holder;
    if (!identity.roles.every((role) => isSuspended(suspended, identity.name, role))) {
      return { ledger, config, identity };
    }
    throw new GateError(
      "identity_disabled",
      `An operator has disabled ${identity.name}.`,
      "An operator lifts that with: gate enable",
    );
  }
}
