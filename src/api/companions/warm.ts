import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "../../ledger/ledger.ts";
import { inFlight } from "../../ledger/situation.ts";
import type { Companion } from "../companion.ts";

const ROUND_MS = 250;

async function evaluateQueues({ configs, situations, journal, board }: Ledger): Promise<void> {
  const config = configs.last;
  for (const [repository, { landing }] of config.policies) {
    const reader = journal.reading();
    const authority = landing === "queue" && (await situations.authority(reader, config, repository));
    if (!authority) continue;
    for (const file of await board.open(repository, await inFlight(reader, repository))) file.under(authority);
  }
}

/** Keeps the requests of each queue evaluated, so that the first claim on a long line does not have to read it all. */
export const queueWarmer: Companion = async ({ ledger, draining: signal }) => {
  // Whoever next needs the journal is told of a failure.
  while (await sleep(ROUND_MS, true, { signal }).catch(() => false)) await evaluateQueues(ledger).catch(() => {});
};
