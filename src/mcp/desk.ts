import type { GateClient } from "../client/client.ts";
import { GateError } from "../errors.ts";
import type { Packet } from "../review/packet.ts";
import { Serial } from "../turns.ts";
import type { ReviewJob } from "../views/jobs.ts";
import { holdLease } from "../workers/jobs.ts";

/** An agent that has forgotten its job must not keep it from other reviewers for ever. */
const LONGEST_HOLD_MS = 3_600_000;

export interface Held {
  job: ReviewJob;
  claimedAt: number;
  /** Once the agent has been shown it. */
  packet?: Packet;
  /** Aborted once the lease is no longer kept. A verdict is accepted even then. */
  lease: AbortController;
}

/** The one review job that an agent has in hand. Its lease is kept here, since an agent at work makes no calls. */
export class Desk {
  readonly #client: GateClient;
  readonly #claims = new Serial();
  #held?: Held;

  constructor(client: GateClient) {
    this.#client = client;
  }

  /** The job in hand, or else a new one. */
  claim(wait: number, signal: AbortSignal): Promise<ReviewJob | undefined> {
    return this.#claims.run(async () => {
      if (this.#held && !this.#held.lease.signal.aborted) return this.#held.job;
      const job = await this.#client.claim({ wait, signal });
      if (job?.kind !== "review") return undefined;
      const lease = new AbortController();
      const limit = setTimeout(() => lease.abort(), LONGEST_HOLD_MS).unref();
      void holdLease(this.#client, job, lease.signal).then(() => {
        clearTimeout(limit);
        lease.abort();
      });
      this.#held = { job, claimedAt: Date.now(), lease };
      return job;
    });
  }

  held(id: string): Held {
    if (this.#held?.job.id === id) return this.#held;
    throw new GateError("not_found", `You do not hold the job ${id}.`, "Call claim, and use the id that it returns.");
  }

  finish(held: Held): void {
    held.lease.abort();
    if (this.#held === held) this.#held = undefined;
  }

  /** Hands back the job in hand. Should that fail, its lease runs out. */
  async clear(): Promise<void> {
    const held = this.#held;
    if (!held) return;
    this.finish(held);
    await this.#client.giveBack(held.job).catch(() => {});
  }
}
