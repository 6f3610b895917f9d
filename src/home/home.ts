import { resolve } from "node:path";
import { GateError } from "../errors.ts";
import { policyDigest } from "../policy/digest.ts";
import { type Identity, identitySchema } from "../policy/identity.ts";
import { Keyring } from "../policy/keyring.ts";
import { exposedWorkflows } from "../policy/oidc-trust.ts";
import { type Policy, policySchema } from "../policy/schema.ts";
import type { Flaw } from "../policy/structure.ts";
import { some } from "../text.ts";
import { type Entry, Folder } from "./folder.ts";
import type { Problem } from "./problem.ts";
import { readSettings, type Settings } from "./settings.ts";
import { locate } from "./yaml.ts";

export { describeProblem, type Problem } from "./problem.ts";

/** The policies and keys in force at one moment. */
export interface Config {
  keyring: Keyring;
  /** By repository. A repository is here or in `invalid`, never both. */
  policies: Map<string, Policy>;
  invalid: Map<string, Problem[]>;
  /** Everything that is wrong, in key files too. */
  problems: Problem[];
}

/** The gate's home directory. `gate.yaml` is read once; `policy/` and `keys/` are followed as they change. */
export class Home {
  readonly dir: string;
  readonly settings: Settings;
  readonly #policies: Folder<Policy>;
  readonly #keys: Folder<KeyFile>;
  #config: Config | undefined;

  constructor(dir: string) {
    this.dir = resolve(dir);
    this.settings = readSettings(this.dir);
    this.#policies = new Folder(this.dir, "policy", policySchema);
    this.#keys = new Folder(this.dir, "keys", identitySchema);
  }

  /**
   * Reflects every edit completed before the call, and never throws for a bad file. Whatever has not changed is the
   * same object as last time: the whole, each policy and the keyring. So callers may compare and cache by identity.
   */
  current(): Config {
    const changed = [this.#policies.refresh(), this.#keys.refresh()].includes(true);
    if (changed || !this.#config) this.#config = this.#assemble(this.#config);
    return this.#config;
  }

  #assemble(last: Config | undefined): Config {
    const { valid: policies, invalid } = sift(this.#policies.entries, policyClaims);
    for (const [repository, policy] of policies) {
      const old = last?.policies.get(repository);
      if (old && old !== policy && policyDigest(old) === policyDigest(policy)) policies.set(repository, old);
    }
    const keys = sift(this.#keys.entries, identityClaims, (name, rest) =>
      exposedWorkflows({ name, ...rest }, policies),
    );
    const keyring = new Keyring([...keys.valid].map(([name, rest]) => ({ name, ...rest })));
    const problems = [
      this.#policies.problem ?? [...invalid.values()],
      this.#keys.problem ?? [...keys.invalid.values()],
    ];
    return {
      keyring: last?.keyring.digest === keyring.digest ? last.keyring : keyring,
      policies,
      invalid,
      problems: problems.flat(2),
    };
  }
}

type KeyFile = Omit<Identity, "name">;

/** Something that only one file may have. */
interface Claim {
  id: string;
  path: Flaw["path"];
  what: string;
  remedy: string;
}

function policyClaims({ remote, target }: Policy): Claim[] {
  const id = `${target} ${remote.replace(/^file:\/\/|(?:\/?\.git)?\/?$/g, "")}`;
  return [{ id, path: ["target"], what: "remote and target", remedy: "Keep one policy for each protected ref." }];
}

function identityClaims({ keys, logins }: KeyFile): Claim[] {
  const remedy = "Remove it from all but one identity. Until then none of them counts.";
  return [
    ...keys.map(({ kid }, i) => ({ id: `key ${kid}`, path: ["keys", i], what: "key", remedy })),
    ...logins.map((login, i) => ({ id: `login ${login}`, path: ["logins", i], what: "login", remedy })),
  ];
}

/** Parts the names that can be used from the rest. Of two files that claim one thing, neither is believed. */
function sift<T>(entries: Entry<T>[], claimsOf: (value: T) => Claim[], flawsOf?: (name: string, value: T) => Flaw[]) {
  const claims = new Map(entries.map((entry) => [entry, entry.parsed.ok ? claimsOf(entry.parsed.value) : []]));
  const claimants = new Map<string, string[]>();
  for (const [{ file }, own] of claims) {
    for (const { id } of own) claimants.set(id, [...(claimants.get(id) ?? []), file]);
  }

  const valid = new Map<string, T>();
  const invalid = new Map<string, Problem[]>();
  const refuse = (name: string, problems: Problem[]) => invalid.set(name, [...(invalid.get(name) ?? []), ...problems]);
  for (const [{ name, file, text = "", parsed }, own] of claims) {
    const clashes = own.flatMap(({ id, path, what, remedy }): Flaw[] => {
      const others = claimants.get(id)?.filter((other) => other !== file) ?? [];
      return others.length > 0 ? [{ path, message: `the same ${what} as in ${some(others)}`, remedy }] : [];
    });
    const flaws = parsed.ok ? [...clashes, ...(flawsOf?.(name, parsed.value) ?? [])] : [];
    if (!parsed.ok) refuse(name, parsed.problems);
    else if (flaws.length > 0) refuse(name, locate(file, text, flaws));
    else valid.set(name, parsed.value);
  }
  // With a.yml beside a.yaml, the edit that was meant to count may be in either.
  for (const name of invalid.keys()) valid.delete(name);
  return { valid, invalid };
}

export const noPolicy = (repository: string): GateError =>
  new GateError("not_found", `There is no policy/${repository}.yaml`, "Check the name in policy/");
