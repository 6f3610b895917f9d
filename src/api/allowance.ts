import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";

const WINDOW_MS = 60_000;

/** How much each identity may ask of one API process. */
export class Allowance {
  #windowEnd = 0;
  #calls = new Map<string, number>();
  readonly #polls = new Map<string, number>();

  /** Counts one call. A whole minute's calls may come at once. */
  readonly charge = (identity: string): void => {
    const now = performance.now();
    if (now >= this.#windowEnd) [this.#windowEnd, this.#calls] = [now + WINDOW_MS, new Map()];
    const calls = (this.#calls.get(identity) ?? 0) + 1;
    this.#calls.set(identity, calls);
    if (calls <= LIMITS.callsPerMinute) return;
    const remedy = `Wait ${Math.ceil((this.#windowEnd - now) / 1000)} seconds. To wait for a change, use ?wait= and not a loop.`;
    throw new GateError(
      "rate_limited",
      `${identity} has made more than ${LIMITS.callsPerMinute} calls this minute.`,
      remedy,
    );
  };

  async holding<T>(identity: string, poll: () => Promise<T>): Promise<T> {
    const held = this.#polls.get(identity) ?? 0;
    if (held >= LIMITS.longPollsPerIdentity) {
      throw new GateError(
        "rate_limited",
        `${identity} has ${held} calls waiting already.`,
        "Let some of them finish first.",
      );
    }
    this.#polls.set(identity, held + 1);
    return poll().finally(() => this.#polls.set(identity, (this.#polls.get(identity) ?? 1) - 1));
  }
}
