import { decode } from "../journal/entries.ts";
import { LIMITS } from "../limits.ts";
import type { AuditLog, Happening } from "../views/audit.ts";
import { happeningOf } from "./happening.ts";
import { newestFirst, ofKinds, type Past } from "./past.ts";
import { isDuring, type Period } from "./period.ts";

export interface LogQuery extends Period {
  identity?: string;
  /** Kinds of entry, with commas between. */
  kind?: string;
  repository?: string;
  before?: number;
  limit: number;
}

/** The last entry from before this time, by bisection. */
async function lastBefore(past: Past, seconds: number): Promise<number> {
  let [low, high] = [0, past.head.seq];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const [line = "{}"] = await past.linesAfter(middle, 1);
    if (Date.parse(decode(line).at) < seconds * 1000) low = middle + 1;
    else high = middle;
  }
  return low;
}

export async function logOf(past: Past, query: LogQuery): Promise<AuditLog> {
  const { identity, kind, repository, since, until, before = Infinity, limit } = query;
  // Replicas' clocks differ, so entries are only roughly in order of time.
  const after = since === undefined ? 0 : await lastBefore(past, since - LIMITS.clockSkewSeconds);
  const through = until === undefined ? past.head.seq : await lastBefore(past, until + LIMITS.clockSkewSeconds);
  const [isOfKind, name] = [kind ? ofKinds(...kind.split(",")) : () => true, identity ? JSON.stringify(identity) : ""];

  const found: Happening[] = [];
  const sieve = (line: string): boolean => isOfKind(line) && line.includes(name);
  for await (const entry of newestFirst(past, sieve, after, Math.min(through, before - 1))) {
    const happening = happeningOf(entry);
    const isBy = !identity || happening.identity === identity || ("builder" in entry && entry.builder === identity);
    if (!isBy || (repository && happening.repository !== repository)) continue;
    if (!isDuring(query, Date.parse(entry.at) / 1000)) continue;
    if (found.length === limit) return { entries: found.reverse(), next: entry.seq + 1 };
    found.push(happening);
  }
  return { entries: found.reverse(), next: null };
}
