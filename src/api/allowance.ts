import { GateError } from "../errors.ts";
import { inMiB, LIMITS } from "../limits.ts";

const WINDOW_MS = 60_000;

export interface Room {
  /** Returns the refusal, if there is no room for a body of this size. */
  growTo(size: number): GateError | undefined;
  release(): void;
}

/** How much each identity, and all callers together, may ask of one API process. */
export class Allowance {
  #windowEnd = 0;
  #calls = new Map<string, number>();
  readonly #polls = new Map<string, number>();
  #arriving = 0;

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

  /**
   * A record's signer is known only once all of it is here, so callers share this memory. Most records are too small
   * to need any of it, and get through however many large ones are left half sent.
   */
  roomForBody(): Room {
    let held = 0;
    const hold = (bytes: number): void => {
      this.#arriving += bytes - held;
      held = bytes;
    };
    return {
      growTo: (size) => {
        if (size <= LIMITS.freeBodyBytes) return undefined;
        hold(size - LIMITS.freeBodyBytes);
        if (this.#arriving <= LIMITS.arrivingBytes) return undefined;
        const message = `More than ${inMiB(LIMITS.arrivingBytes)} of large bodies are arriving at once.`;
        return new GateError("rate_limited", message, "Send it again in a moment.");
      },
      release: () => hold(0),
    };
  }
}
