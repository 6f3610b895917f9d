import { setTimeout } from "node:timers/promises";
import type { GateClient } from "../client/client.ts";
import { GateError, isRefusalCode, REFUSALS } from "../errors.ts";
import type { Fields, Kind } from "../records/schemas.ts";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 15_000;

/** Whether the gate was away or busy, so that the same call may succeed later. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof GateError)) return false;
  const { code } = error;
  return code === "unreachable" || code === "rate_limited" || (isRefusalCode(code) && REFUSALS[code] >= 500);
}

/** Ends early, and quietly, on `signal`. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => {});

/** Pauses that double. They vary, so that a fleet does not return to a restarted gate all at once. */
export class BackOff {
  #ms = FIRST_PAUSE_MS;

  async wait(signal: AbortSignal): Promise<void> {
    await pause(this.#ms * (0.5 + Math.random() / 2), signal);
    this.#ms = Math.min(this.#ms * 2, LONGEST_PAUSE_MS);
  }

  reset(): void {
    this.#ms = FIRST_PAUSE_MS;
  }
}

/** Repeats a call to the gate while it is away, so that a restart loses no finished work. It is made at least once. */
export async function persist<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const backOff = new BackOff();
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (signal.aborted || !isTransient(error)) throw error;
      await backOff.wait(signal);
    }
  }
}

/** Posts a record however long the gate is away. It is signed once, so a lost reply cannot make one run count twice. */
export async function deliver<K extends Kind>(
  client: GateClient,
  kind: K,
  fields: Fields<K>,
  signal: AbortSignal,
): Promise<void> {
  const jws = await client.sign(kind, fields);
  await persist(() => client.send(kind, jws), signal);
}
