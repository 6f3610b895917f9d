import { Counter, Histogram, type Registry } from "prom-client";
import { isComplete } from "../decide/verdict-rule.ts";
import { messageOf } from "../errors.ts";
import type { Entry } from "../journal/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { landingOf } from "../reads/trends.ts";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const TIMES_TO_LAND = [1, 5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 4 * HOUR, DAY, 7 * DAY];

/** How a review ended. What it decided is left out, so that no graph tells one reviewer what another said. */
function stateOf({ payload }: Entry<"verdict">): string {
  const state = payload.execution?.state ?? "completed";
  return state === "completed" && !isComplete(payload) ? "incomplete" : state;
}

/** Counts entries from now on, as this process learns of them. The journal's past is never read. */
export function countEntries({ journal, log }: Ledger, registry: Registry): void {
  const registers = [registry];
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers });
  const denials = counter("gate_denials_total", "Signed records that were refused.", "code", "identity");
  const reviews = counter("gate_reviews_total", "Reviews, by how they ended.", "repository", "reviewer", "state");
  const cost = counter("gate_review_cost_usd_total", "The cost that reviewers declared.", "repository", "reviewer");
  const timeToLand = new Histogram({
    name: "gate_time_to_land_seconds",
    help: "From a request's first proposal to its receipt.",
    labelNames: ["repository"],
    buckets: TIMES_TO_LAND,
    registers,
  });

  async function timeLandings({ payload: { repository, changes } }: Entry<"receipt">): Promise<void> {
    const reader = journal.reading();
    const landings = await Promise.all(changes.map(({ request_id }) => landingOf(reader, { repository, request_id })));
    for (const landing of landings) if (landing) timeToLand.observe({ repository }, landing.seconds);
  }

  function count(entry: Entry): void {
    // A denial's repository is whatever its sender wrote, so as a label it would have no bound.
    if (entry.kind === "denial") denials.inc({ code: entry.code, identity: entry.identity });
    else if (entry.kind === "verdict") {
      const labels = { repository: entry.payload.repository, reviewer: entry.signer };
      reviews.inc({ ...labels, state: stateOf(entry) });
      cost.inc(labels, entry.payload.execution?.cost_usd ?? 0);
    } else if (entry.kind === "lapse" && entry.job.kind === "review")
      reviews.inc({ repository: entry.job.repository, reviewer: entry.holder, state: entry.cause });
    else if (entry.kind === "receipt") timeLandings(entry).catch(warn);
  }

  const warn = (error: unknown): void => log.warn({ error: messageOf(error) }, "cannot count an entry");
  journal.listeners.add((entries) => {
    // A row that was forged in the database may hold anything, and a listener must not throw.
    try {
      entries.forEach(count);
    } catch (error) {
      warn(error);
    }
  });
}
