import type { Oid } from "../change/types.ts";
import { unmet } from "../decide/conditions.ts";
import { type Freezer, freezerOf, frozenBy, suspensionsAfter } from "../decide/controls.ts";
import type { Authority, Control, Suspensions } from "../decide/facts.ts";
import { type Config, describeProblem } from "../home/home.ts";
import { type Entry, ofKind, type Trouble } from "../journal/entries.ts";
import { register, topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import type { Policy } from "../policy/schema.ts";
import { some } from "../text.ts";
import type { Unmet } from "../views/status.ts";
import type { ConfigLog } from "./config-log.ts";

/** What holds for a whole repository at one moment. */
export interface Situation {
  repository: string;
  /** While the policy file is invalid, with the last valid policy. */
  authority: Authority;
  invalid?: Unmet;
  freezer?: Freezer;
  /** While there is one, nothing lands. */
  holds: Unmet[];
}

/** Whether a control that lifts something is to be believed. */
export type Trust = (control: Control) => Promise<boolean>;

const isLift = (entry: Entry): entry is Entry<"control"> =>
  entry.kind === "control" && (entry.payload.action === "unfreeze" || entry.payload.action === "enable");

export function invalidPolicy(config: Config, repository: string): Unmet | undefined {
  const problems = config.invalid.get(repository);
  if (!problems) return undefined;
  const reason = `The policy is invalid: ${some(problems.map(describeProblem))}`;
  return unmet(
    "gate.policy",
    "config_invalid",
    reason,
    "An operator corrects it. To see every problem, run: gate policy check",
  );
}

/** Joins the home's files to the journal's controls. What has not changed stays the same object, so evaluations keep. */
export class Situations {
  readonly #configs: ConfigLog;
  readonly #trusts: Trust;
  readonly #authorities = new Map<string, Authority>();
  readonly #folded = new WeakMap<Entry[], Suspensions>();

  constructor(configs: ConfigLog, trusts: Trust) {
    this.#configs = configs;
    this.#trusts = trusts;
  }

  async suspensions(reader: Reader): Promise<Suspensions> {
    const entries = await reader.topics([topic.suspensions]);
    const suspended = this.#folded.get(entries) ?? suspensionsAfter(ofKind(await this.#believed(entries), "control"));
    this.#folded.set(entries, suspended);
    return suspended;
  }

  /** Nothing, for a repository that has no policy file or has never had a valid one. */
  async authority(reader: Reader, config: Config, repository: string): Promise<Authority | undefined> {
    const policy = config.policies.get(repository) ?? (await this.#lastValid(config, repository));
    if (!policy) return undefined;
    const [{ keyring }, suspended] = [config, await this.suspensions(reader)];
    const last = this.#authorities.get(repository);
    if (last?.policy === policy && last.keyring === keyring && last.suspended === suspended) return last;
    const authority = { policy, keyring, suspended };
    this.#authorities.set(repository, authority);
    return authority;
  }

  async of(reader: Reader, config: Config, repository: string): Promise<Situation | undefined> {
    const authority = await this.authority(reader, config, repository);
    if (!authority) return undefined;
    const invalid = invalidPolicy(config, repository);
    const freezer = freezerOf(
      repository,
      ofKind(await this.#believed(await reader.topics([topic.freezes])), "control", "move"),
    );
    const holds = [invalid ?? [], freezer ? frozenBy(repository, freezer) : []].flat();
    return { repository, authority, invalid, freezer, holds };
  }

  async #lastValid(config: Config, repository: string): Promise<Policy | undefined> {
    const entry = config.invalid.has(repository) ? await this.#configs.lastBy("api", repository) : undefined;
    return entry?.kind === "policy" ? entry.policy : undefined;
  }

  /** A lift counts once: a copy of an old one, planted further on, lifts nothing. */
  async #believed(entries: Entry[]): Promise<Entry[]> {
    const [believed, spent] = [[] as Entry[], new Set<string>()];
    for (const entry of entries) {
      if (!isLift(entry) || (!spent.has(entry.id) && (await this.#trusts(entry)))) believed.push(entry);
      if (isLift(entry)) spent.add(entry.id);
    }
    return believed;
  }
}

/** The receipt or move that last told where the target is. */
export async function lastMove(reader: Reader, repository: string): Promise<Entry<"receipt" | "move"> | undefined> {
  return ofKind((await reader.register(register.target(repository))).values(), "receipt", "move")[0];
}

export const knownTip = async (reader: Reader, repository: string): Promise<Oid | undefined> =>
  (await lastMove(reader, repository))?.payload.to;

export const unresolvedIntents = async (reader: Reader, repository: string): Promise<Entry<"intent">[]> =>
  ofKind((await reader.register(register.intents(repository))).values(), "intent");

/** The ids of the requests that are being pushed. */
export async function inFlight(reader: Reader, repository: string): Promise<Set<string>> {
  const intents = await unresolvedIntents(reader, repository);
  return new Set(intents.flatMap(({ payload }) => payload.changes.map(({ request_id }) => request_id)));
}

export async function troubleOf(reader: Reader, repository: string): Promise<Trouble | undefined> {
  const entry = (await reader.register(register.trouble)).get(repository);
  return (entry?.kind === "trouble" && entry.trouble) || undefined;
}
