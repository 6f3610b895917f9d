import { setTimeout as sleep } from "node:timers/promises";
import type { Oid } from "../change/types.ts";
import { GateError, messageOf } from "../errors.ts";
import { connectForge, type Forge } from "../forge/connect.ts";
import { ForgeError } from "../forge/error.ts";
import { headRefOf } from "../forge/pulls.ts";
import { type Fetched, fetchRefs } from "../git/fetch.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Purpose } from "../policy/forge.ts";
import type { Policy } from "../policy/schema.ts";

/** One repository's dealings with its forge. They last while this process leads and the policy stays the same. */
export interface Station {
  ledger: Ledger;
  repository: string;
  policy: Policy;
  signal: AbortSignal;
}

const LONGEST_BACK_OFF_MS = 300_000;

export const connect = ({ ledger, ...station }: Station, purpose: Purpose): Promise<Forge> =>
  connectForge({ ...station, home: ledger.home.dir, purpose });

export const rest = ({ signal }: Pick<Station, "signal">, milliseconds: number): Promise<void> =>
  sleep(Math.max(0, milliseconds), undefined, { signal }).catch(() => {});

/** When to try again, in milliseconds since 1970, after this many failures in a row. */
export const nextTryAfter = (error: unknown, failures: number): number =>
  (error instanceof ForgeError && error.retryAt) ||
  Date.now() + Math.min(1000 * 2 ** (failures - 1), LONGEST_BACK_OFF_MS);

export function warn({ ledger, repository, signal }: Station, what: string, error: unknown): void {
  const remedy = error instanceof GateError ? error.remedy : undefined;
  if (!signal.aborted) ledger.log.warn({ repository, error: messageOf(error), remedy }, what);
}

/** Takes step after step until the station closes, and backs off while they fail. */
export async function persist(station: Station, what: string, step: () => Promise<void>): Promise<void> {
  for (let failures = 0; !station.signal.aborted; ) {
    try {
      await step();
      failures = 0;
    } catch (error) {
      warn(station, `cannot ${what}`, error);
      await rest(station, nextTryAfter(error, ++failures) - Date.now());
    }
  }
}

/** Asks git, which is never out of date and costs no API call. Nothing, unless the pull request's head is `expected`. */
export async function fetchHead(
  { ledger: { mirrors }, repository, policy }: Station,
  number: number,
  expected: Oid,
): Promise<Fetched | undefined> {
  const ref = headRefOf(number);
  const wanted = { target: policy.target, sources: [{ ref, expected }] };
  const fetched = await fetchRefs(await mirrors.of(repository), mirrors.remote(repository, policy), wanted);
  return fetched.sources.get(ref) === expected ? fetched : undefined;
}
