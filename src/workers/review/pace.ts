import { pause } from "../jobs-retry.ts";
import type { Stop } from "./report.ts";
import type { Spending } from "./spending.ts";

const LONGEST_REST_SECONDS = 900;
const GLANCE_MS = 1000;

/** When to claim next. A reviewer that cannot work must stay away, or it would use up every waiting change's retries. */
export class Pace {
  readonly #spending: Spending;
  readonly #firstRest: number;
  readonly #onSpent: () => void;
  #failures = 0;
  #restUntil = 0;

  constructor(spending: Spending, firstRestSeconds: number, onSpent: () => void) {
    this.#spending = spending;
    this.#firstRest = firstRestSeconds;
    this.#onSpent = onSpent;
  }

  /** A short rest after an unfinished review lets another reviewer take it. */
  stepAside(): void {
    this.#rest(this.#firstRest);
  }

  /** Notes how a run ended. Rests double for as long as the fault is the reviewer's, whatever the change. */
  note(stop: Stop | undefined): void {
    const isOwnFault = stop?.cause === "provider_unavailable" || stop?.cause === "command_failed";
    this.#failures = isOwnFault ? this.#failures + 1 : 0;
    if (stop) this.#rest(Math.min(this.#firstRest * 2 ** this.#failures, LONGEST_REST_SECONDS));
  }

  async ready(signal: AbortSignal): Promise<void> {
    const rest = this.#restUntil - performance.now();
    if (rest > 0) await pause(rest, signal);
    if (!this.#spending.hasRoom) this.#onSpent();
    while (!signal.aborted && !this.#spending.hasRoom) await pause(GLANCE_MS, signal);
  }

  #rest(seconds: number): void {
    this.#restUntil = Math.max(this.#restUntil, performance.now() + seconds * 1000);
  }
}
