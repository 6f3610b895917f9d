import { existsSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { GateError, messageOf } from "../errors.ts";
import { addressOf, PublishedKeys } from "../intake/issuers.ts";
import { ofKind } from "../journal/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Keyring } from "../policy/keyring.ts";
import type { Issuer } from "../policy/oidc.ts";
import type { Received } from "../records/envelope.ts";
import { claimsOf, type IssuerKey } from "../records/oidc.ts";
import { issuerKeyOf } from "../records/oidc-verify.ts";
import { batching, Serial } from "../turns.ts";

/** What one issuer was seen to publish. `through` is how long the journal was when it was last asked, or a key last seen. */
interface Seen {
  through: number;
  keys: { key: IssuerKey; through: number }[];
}

const FILE = join("secrets", "promoter", "issuer-keys.json");

function recall(file: string): Map<string, Seen> {
  try {
    return new Map(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : []);
  } catch (cause) {
    const remedy = "Delete it. Checks whose issuer has changed its keys since they ran must then run again.";
    throw new GateError("config_invalid", `Cannot read ${file}: ${messageOf(cause)}`, remedy);
  }
}

const instances = new WeakMap<Ledger["journal"], Issuers>();

/**
 * The promoter's own knowledge of OIDC issuers' keys. A key vouches for a record if the promoter saw the issuer publish
 * it after that record arrived. So a change outlasts a rotation, and a withdrawn key vouches for nothing new.
 */
export class Issuers {
  readonly #ledger: Ledger;
  readonly #file: string;
  readonly #seen: Map<string, Seen>;
  readonly #published = new Map<string, PublishedKeys>();
  readonly #proofs = new WeakMap<Received, { address: string; key: IssuerKey }>();
  readonly #writes = new Serial();

  /** One for each promoter, through all its repositories and terms. */
  static of(ledger: Ledger): Issuers {
    const issuers = instances.get(ledger.journal) ?? new Issuers(ledger);
    instances.set(ledger.journal, issuers);
    return issuers;
  }

  private constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#file = join(ledger.home.dir, FILE);
    this.#seen = recall(this.#file);
    // By the time that a change is ready the key may be gone, so it is asked for as the evidence comes.
    ledger.journal.listeners.add((entries) => {
      const { keyring } = ledger.configs.last;
      if (!keyring.identities.some(({ oidc }) => oidc)) return;
      for (const evidence of ofKind(entries, "evidence")) this.#learnEarly(issuerOf(keyring, evidence));
    });
    for (const { oidc } of ledger.configs.last.keyring.identities) this.#learnEarly(oidc);
  }

  /** The key with which its issuer vouched for a record, if it did. Throws when the issuer cannot be asked. */
  async keyOf(keyring: Keyring, record: Received): Promise<IssuerKey | undefined> {
    const issuer = issuerOf(keyring, record);
    if (!issuer) return undefined;
    const [address, proof] = [addressOf(issuer), this.#proofs.get(record)];
    if (proof?.address === address) return proof.key;
    if ((this.#seen.get(address)?.through ?? 0) < record.seq) await this.#learn(issuer);
    const keys = this.#seen.get(address)?.keys.flatMap(({ key, through }) => (through >= record.seq ? key : []));
    const key = await issuerKeyOf(this.#ledger.id, record, keys ?? []);
    if (key) this.#proofs.set(record, { address, key });
    return key;
  }

  /** What an auditor needs to verify these records offline. */
  async keysOf(keyring: Keyring, records: Received[]): Promise<IssuerKey[]> {
    const keys = await Promise.all(records.map((record) => this.keyOf(keyring, record)));
    return [...new Set(keys)].filter((key) => key !== undefined);
  }

  #learnEarly(issuer: Issuer | undefined): void {
    if (!issuer) return;
    this.#learn(issuer).catch((error) =>
      this.#ledger.log.warn({ error: messageOf(error) }, "cannot get an issuer's keys"),
    );
  }

  async #learn(issuer: Issuer): Promise<void> {
    const [address, through] = [addressOf(issuer), this.#ledger.journal.head.seq];
    const published = this.#published.get(address) ?? new PublishedKeys(issuer);
    this.#published.set(address, published);
    const current = await published.fetch();

    const seen = this.#seen.get(address) ?? { through: 0, keys: [] };
    if (through <= seen.through) return;
    for (const key of current) {
      const known = seen.keys.find((each) => isDeepStrictEqual(each.key, key));
      if (known) known.through = through;
      else seen.keys.push({ key, through });
    }
    this.#seen.set(address, { ...seen, through });
    await this.#save();
  }

  readonly #save: () => Promise<void> = batching<void, void>(
    (start) => this.#writes.run(start),
    async () => {
      const scratch = `${this.#file}.${process.pid}`;
      await writeFile(scratch, JSON.stringify([...this.#seen]), { mode: 0o600, flush: true });
      await rename(scratch, this.#file);
    },
  );
}

function issuerOf(keyring: Keyring, record: Received): Issuer | undefined {
  const claims = claimsOf(record);
  return claims && keyring.byClaims(claims)?.issuer;
}
