import { Registry } from "prom-client";
import type { Ledger } from "../ledger/ledger.ts";
import { countEntries } from "./counters.ts";
import { readGauges } from "./gauges.ts";

const counters = new WeakMap<Ledger, Registry>();

/** Prometheus's text format. Counting begins with the first scrape, so a gate that no one scrapes pays nothing. */
export async function scrape(ledger: Ledger): Promise<{ type: string; text: string }> {
  const counted = counters.get(ledger) ?? new Registry();
  if (!counters.has(ledger)) countEntries(ledger, counted);
  counters.set(ledger, counted);
  const all = Registry.merge([await readGauges(ledger), counted]);
  return { type: all.contentType, text: await all.metrics() };
}
