import type { Forge } from "../forge/connect.ts";
import { PullList, type PullRequest } from "../forge/pulls.ts";
import { lastPrompt, promptAfter } from "./prompts.ts";
import type { Refusal } from "./refusals.ts";
import { Relay } from "./relay.ts";
import { connect, persist, rest, type Station } from "./station.ts";

/** The open pull requests at one reading, and what the relay made of them. */
export interface Listing {
  /** When the reading began, in milliseconds since 1970. */
  at: number;
  byNumber: ReadonlyMap<number, PullRequest>;
  /** Those whose branch is in the repository itself. */
  byBranch: ReadonlyMap<string, PullRequest>;
  refusals: ReadonlyMap<number, Refusal>;
}

/** However many webhooks arrive. */
const LEAST_GAP_MS = 1000;
/** For a head that the forge has listed, but not yet finished taking in. */
const SOON_MS = 2000;

/** Follows a repository's pull requests, by polling and when prompted, and relays them if the policy has a relay. */
export class Watch {
  /** Absent until the first reading. */
  listing?: Listing;
  readonly #station: Station;
  #parts?: { list: PullList; relay?: Relay };

  constructor(station: Station) {
    this.#station = station;
  }

  run(): Promise<void> {
    return persist(this.#station, "follow pull requests", () => this.#readAndWait());
  }

  async #open(forge: Forge): Promise<{ list: PullList; relay?: Relay }> {
    const { target, forge: rule } = this.#station.policy;
    const relay = rule?.relay ? await Relay.open(this.#station, forge, rule.relay) : undefined;
    return { list: new PullList(forge, target), relay };
  }

  async #readAndWait(): Promise<void> {
    const station = this.#station;
    this.#parts ??= await this.#open(await connect(station, "read"));
    const [at, prompt] = [Date.now(), await lastPrompt(station)];
    const pulls = await this.#parts.list.read();
    const outcome = await this.#parts.relay?.follow(pulls);
    this.listing = {
      at,
      byNumber: new Map(pulls.map((pull) => [pull.number, pull])),
      byBranch: new Map(pulls.filter(({ place }) => !place.isFork).map((pull) => [pull.branch, pull])),
      refusals: outcome?.refusals ?? new Map(),
    };
    const pollMs = station.ledger.home.settings.poll_seconds * 1000;
    await rest(station, at + LEAST_GAP_MS - Date.now());
    await promptAfter(station, prompt, at + (outcome?.isUnsettled ? Math.min(pollMs, SOON_MS) : pollMs));
  }
}
