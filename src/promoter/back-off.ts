import type { Trouble } from "../journal/entries.ts";

const WAIT_MS = { least: 250, most: 30_000 };

/** A spell of passes that ended in trouble. */
export interface Failing {
  trouble: Trouble;
  since: number;
  retryAt: number;
}

/**
 * The wait is a quarter of the time for which the trouble has lasted. A pass that only carries the last trouble over,
 * as one that gives up an unanswered push does, has had its wait already.
 */
export function backOff(last: Failing | undefined, trouble: Trouble, now: number): Failing {
  const since = last?.since ?? now;
  const wait = Math.min(Math.max((now - since) / 4, WAIT_MS.least), WAIT_MS.most);
  return { trouble, since, retryAt: trouble === last?.trouble ? now : now + wait };
}
