import { isComplete } from "../decide/verdict-rule.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Journal } from "../journal/journal.ts";
import type { Reader } from "../journal/reader.ts";
import { historyOf, type RequestKey } from "../ledger/history.ts";
import type { ReviewerTrend, Trends } from "../views/trends.ts";
import { closedBy } from "./lists.ts";
import { type Viewer, viewRepository } from "./viewer.ts";

const REQUESTS = 300;
/** Few, since one receipt may close thousands of requests. */
const CLOSINGS_AT_ONCE = 20;

async function lastClosed(journal: Journal, repository: string): Promise<RequestKey[]> {
  const ids = new Set<string>();
  let closings: Entry[] = [];
  do {
    closings = await journal.latest(topic.closings(repository), CLOSINGS_AT_ONCE, closings.at(-1)?.seq);
    for (const id of closings.flatMap(closedBy)) ids.add(id);
  } while (ids.size < REQUESTS && closings.length === CLOSINGS_AT_ONCE);
  return [...ids].slice(0, REQUESTS).map((request_id) => ({ repository, request_id }));
}

/** When a request landed, and how long after its first proposal. */
export async function landingOf(reader: Reader, key: RequestKey): Promise<Trends["landed"][number] | undefined> {
  const { proposals: [first] = [], closing } = (await historyOf(reader, key)) ?? {};
  if (!first || closing?.kind !== "receipt") return undefined;
  const seconds = Math.max(0, Date.parse(closing.at) - Date.parse(first.at)) / 1000;
  return { request_id: key.request_id, at: closing.at, seconds };
}

function byReviewer(verdicts: Entry<"verdict">[]): ReviewerTrend[] {
  const reviewers = new Map<string, ReviewerTrend>();
  for (const { signer: name, payload } of verdicts) {
    const sums = reviewers.get(name) ?? { name, verdicts: 0, unfinished: 0, unpriced: 0, cost_usd: 0 };
    const cost = payload.execution?.cost_usd;
    sums.verdicts++;
    if (!isComplete(payload)) sums.unfinished++;
    if (cost === undefined) sums.unpriced++;
    // A reviewer may declare any cost, and JSON has no infinity.
    else sums.cost_usd = Math.min(sums.cost_usd + cost, Number.MAX_VALUE);
    reviewers.set(name, sums);
  }
  return [...reviewers.values()].sort((a, b) => b.cost_usd - a.cost_usd);
}

/** Only closed requests count: no reviewer is blind to those, and a fixed number of them bounds the cost. */
export async function trendsOf(viewer: Viewer, repository: string): Promise<Trends> {
  await viewRepository(viewer, repository);
  const { journal } = viewer.ledger;
  const [keys, reader] = [await lastClosed(journal, repository), journal.reading()];
  const landings = await Promise.all(keys.map((key) => landingOf(reader, key)));
  return {
    requests: keys.length,
    landed: landings.filter((landing) => landing !== undefined).reverse(),
    reviewers: byReviewer(ofKind(await reader.topics(keys.map(topic.word)), "verdict")),
  };
}
