import { join } from "node:path";
import { type Fetched, fetchRefs } from "../git/fetch.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import type { Remote } from "../git/remote.ts";
import { remoteOf } from "../home/credentials.ts";
import type { Side } from "../home/gate-keys.ts";
import type { Policy } from "../policy/schema.ts";
import type { Payload } from "../records/schemas.ts";

/** One process's own mirror of each repository, and its way to the remote. */
export class Mirrors {
  readonly #home: string;
  readonly #side: Side;
  readonly #dir: string;
  readonly #open = new Map<string, Promise<Mirror>>();
  readonly #remotes = new WeakMap<Policy, Remote>();

  constructor(home: string, side: Side, dir: string) {
    this.#home = home;
    this.#side = side;
    this.#dir = dir;
  }

  of(repository: string): Promise<Mirror> {
    const known = this.#open.get(repository);
    if (known) return known;
    const mirror = openMirror(join(this.#dir, `${repository}.git`));
    this.#open.set(repository, mirror);
    mirror.catch(() => this.#open.delete(repository));
    return mirror;
  }

  remote(repository: string, policy: Policy): Remote {
    const remote =
      this.#remotes.get(policy) ?? remoteOf(this.#home, this.#side, repository, policy.remote, policy.forge);
    this.#remotes.set(policy, remote);
    return remote;
  }

  /** Asks the remote, afresh, for the target and these proposals' sources. */
  async fetch(repository: string, policy: Policy, proposals: Payload<"proposal">[]): Promise<Fetched> {
    const sources = proposals.map(({ source_ref, candidate_commit }) => ({
      ref: source_ref,
      expected: candidate_commit,
    }));
    return fetchRefs(await this.of(repository), this.remote(repository, policy), { target: policy.target, sources });
  }

  get opened(): string[] {
    return [...this.#open.keys()];
  }

  async close(): Promise<void> {
    for (const mirror of await Promise.allSettled(this.#open.values())) {
      if (mirror.status === "fulfilled") mirror.value.close();
    }
  }
}
