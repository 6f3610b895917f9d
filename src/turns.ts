import { setTimeout as sleep } from "node:timers/promises";

/** Ways for asynchronous work to take turns. */

const LONGEST_REST_MS = 50;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs tasks one at a time, in the order given. */
export class Serial {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => {});
    return result;
  }
}

/**
 * Gathers the items that arrive while `schedule` holds the work back, and hands them over together.
 * An item is never served by work that began before it arrived.
 */
export function batching<Item, Result>(
  schedule: (start: () => Promise<Result>) => Promise<Result>,
  work: (items: Item[]) => Promise<Result>,
): (item: Item) => Promise<Result> {
  let next: { items: Item[]; result: Promise<Result> } | undefined;
  return (item) => {
    if (!next) {
      const items: Item[] = [];
      const result = schedule(() => {
        next = undefined;
        return work(items);
      });
      next = { items, result };
    }
    next.items.push(item);
    return next.result;
  };
}

/** Wakes whoever waits for something to have happened. */
export class Pulse {
  /** Read it before looking at the state, and pass it to `after`, so that no beat falls between the two. */
  count = 0;
  readonly #sleepers = new Set<() => void>();

  beat(): void {
    this.count++;
    for (const wake of this.#sleepers) wake();
  }

  /** Resolves once there has been a beat since `count`, after `milliseconds`, or on abort. */
  after(count: number, milliseconds: number, signal?: AbortSignal): Promise<void> {
    if (count !== this.count || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(milliseconds, LONGEST_TIMER_MS));
      signal?.addEventListener("abort", wake);
      this.#sleepers.add(wake);
    });
  }
}

/**
 * Asks `probe` at once, and again after each beat, until it finds something, `seconds` pass or `signal` aborts.
 * It rests between looks, so that a costly probe takes only a share of a busy process.
 */
export async function watchFor<T>(
  pulse: Pulse,
  { seconds, signal }: { seconds: number; signal: AbortSignal },
  probe: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const [count, start] = [pulse.count, performance.now()];
    const found = await probe();
    const now = performance.now();
    if (found !== undefined || now >= deadline) return found;
    if (now - start > 1) await sleep(Math.min(now - start, LONGEST_REST_MS));
    await pulse.after(count, deadline - now, signal);
    if (signal.aborted) return undefined;
  }
}
