import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Clone } from "../git/clone.ts";
import type { Side } from "../home/gate-keys.ts";
import type { Config, Home } from "../home/home.ts";
import { type Draft, type Entry, ofKind } from "../journal/entries.ts";
import { configKey, register } from "../journal/filing.ts";
import type { Journal } from "../journal/journal.ts";
import type { Reader } from "../journal/reader.ts";
import type { Log } from "../log.ts";
import { policyDigest } from "../policy/digest.ts";
import { batching, Serial } from "../turns.ts";

/** Reads policy and keys from the home, and journals each as it comes into force, before anything is decided by it. */
export class ConfigLog {
  /** When this process last saw the files change. */
  changedAt = Date.now();
  readonly #home: Home;
  readonly #journal: Journal;
  readonly #side: Side;
  readonly #log: Log;
  readonly #serial = new Serial();
  #journaled?: Config;

  constructor(home: Home, journal: Journal, side: Side, log: Log) {
    this.#home = home;
    this.#journal = journal;
    this.#side = side;
    this.#log = log;
  }

  /** Reflects every edit made before the call. Calls that arrive together share one look at the files. */
  readonly current: () => Promise<Config> = batching<void, Config>(
    (start) => nextTurn().then(() => this.#serial.run(start)),
    async () => {
      const config = this.#home.current();
      if (config === this.#journaled) return config;
      await this.record(config);
      for (const problem of config.problems) this.#log.warn(problem, "invalid configuration");
      this.#journaled = config;
      this.changedAt = Date.now();
      this.#journal.pulse.beat();
      return config;
    },
  );

  /** What `current` last gave, with no new look at the files. */
  get last(): Config {
    return this.#journaled ?? this.#home.current();
  }

  /** What a side last journaled: its key set, or its policy for a repository. */
  async lastBy(side: Side, repository?: string): Promise<Entry<"policy" | "keys"> | undefined> {
    const entry = (await this.#journal.reading().register(register.config)).get(configKey(side, repository));
    return ofKind(entry ? [entry] : [], "policy", "keys")[0];
  }

  /** Makes this configuration the journal's latest for this side. Any later one outdates `guard`. */
  async record({ keyring, policies }: Config, guard?: Reader): Promise<void> {
    await guard?.register(register.config);
    const by = this.#side;
    const drafts: Extract<Draft, { kind: "policy" | "keys" }>[] = [];
    if ((await this.lastBy(by))?.digest !== keyring.digest) {
      drafts.push({ kind: "keys", by, digest: keyring.digest, identities: keyring.identities });
    }
    for (const [repository, policy] of policies) {
      const digest = policyDigest(policy);
      if ((await this.lastBy(by, repository))?.digest !== digest) {
        drafts.push({ kind: "policy", by, repository, digest, policy });
      }
    }
    if (drafts.length === 0) return;
    const home_commit = await this.#homeCommit();
    await this.#journal.append(drafts.map((draft) => ({ ...draft, home_commit })));
  }

  async #homeCommit(): Promise<string | undefined> {
    if (!existsSync(join(this.#home.dir, ".git"))) return undefined;
    // A home with no commit yet, or one that git will not read, is still a home.
    return Clone.at(this.#home.dir)
      .then((clone) => clone?.commit("HEAD"))
      .catch(() => undefined);
  }
}
