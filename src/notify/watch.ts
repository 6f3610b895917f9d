import { ofKinds, oldestFirst } from "../audit/past.ts";
import { needsPerson } from "../decide/evaluate.ts";
import { Memos } from "../journal/memos.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { ALARMING, alarmOf, personNeeded, personNeededId } from "./notices.ts";
import type { Outbox } from "./outbox.ts";

/** Finds the occasions for a notice. Meeting one twice is harmless, since the outbox knows it by its id. */

/** The promoter starts before the API, and may at once find a bypass or a rollback. */
const FIRST_LOOK_ENTRIES = 500;

/** Reads on from where any process last stopped. The very first look goes back only a little. */
export async function watchJournal({ journal, database }: Ledger, outbox: Outbox): Promise<void> {
  const cursors = new Memos<number>(database.knex, "notices read");
  const [stored, end] = [await cursors.get("seq"), journal.head.seq];
  const after = stored ?? Math.max(0, end - FIRST_LOOK_ENTRIES);
  for await (const entry of oldestFirst(journal, ofKinds(...ALARMING), after)) {
    const notice = alarmOf(entry);
    if (notice) await outbox.add(notice);
  }
  // Only after the notices are durable, so that a crash skips none.
  if (end !== stored) await cursors.set("seq", end);
}

export async function watchRequests(ledger: Ledger, outbox: Outbox): Promise<void> {
  const config = await ledger.configs.current();
  const live = new Set<string>();
  for (const repository of [...config.policies.keys(), ...config.invalid.keys()]) {
    const authority = await ledger.situations.authority(ledger.journal.reading(), config, repository);
    if (!authority) continue;
    for (const file of await ledger.board.open(repository)) {
      const evaluation = file.under(authority);
      const id = personNeededId(evaluation);
      live.add(id);
      if (!outbox.has(id) && !file.history.intent && needsPerson(evaluation.conditions))
        await outbox.add(personNeeded(evaluation, new Date()));
    }
  }
  await outbox.prune(live);
}
