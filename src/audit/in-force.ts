import { suspensionsAfter } from "../decide/controls.ts";
import type { Authority } from "../decide/facts.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { policyDigest } from "../policy/digest.ts";
import { Keyring } from "../policy/keyring.ts";
import type { Policy } from "../policy/schema.ts";
import type { Intent } from "../records/statements.ts";
import { fault } from "./faults.ts";

export type Rules = Pick<Authority, "policy" | "keyring">;

/** The policies and keys that the promoter last journaled. No one signs those entries: an intent vouches for them. */
export class InForce {
  #keyring?: Keyring;
  readonly #policies = new Map<string, Policy>();

  note(entry: Entry<"policy" | "keys">): void {
    if (entry.by !== "promoter") return;
    if (entry.kind === "keys") this.#keyring = new Keyring(entry.identities);
    else this.#policies.set(entry.repository, entry.policy);
  }

  rulesFor(intent: Intent): Rules {
    const [keyring, policy] = [this.#keyring, this.#policies.get(intent.repository)];
    if (!policy || policyDigest(policy) !== intent.policy)
      throw fault("It names a policy other than the one in force.");
    if (keyring?.digest !== intent.keys) throw fault("It names keys other than those in force.");
    return { policy, keyring };
  }
}

export const authorityOf = async (rules: Rules, reader: Reader): Promise<Authority> => ({
  ...rules,
  suspended: suspensionsAfter(ofKind(await reader.topics([topic.suspensions]), "control")),
});
