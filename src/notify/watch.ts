import { setImmediate as nextTurn } from "node:timers/promises";
import { needsPerson } from "../decide/evaluate.ts";
import { decode, type EntryKind } from "../journal/entries.ts";
import { Memos } from "../journal/memos.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { ALARMING, alarmOf, personNeeded, personNeededId } from "./notices.ts";
import type { Outbox } from "./outbox.ts";

/** Finds the occasions for a notice. Meeting one twice is harmless, since the outbox knows it by its id. */

/** The promoter starts before the API, and may at once find a bypass or a rollback. */
const FIRST_LOOK_ENTRIES = 500;

/** A line's own kind comes before anything that a user wrote, so most lines need not be parsed. */
const mayAlarm = (line: string): boolean => ALARMING.includes(/"kind":"(\w+)"/.exec(line)?.[1] as EntryKind);

/** Reads on from where any process last stopped. The very first look goes back only a little. */
export async function watchJournal({ journal, database }: Ledger, outbox: Outbox): Promise<void> {
  const cursors = new Memos<number>(database.knex, "notices read");
  const [stored, end] = [await cursors.get("seq"), journal.head.seq];
  let seq = Math.min(stored ?? Math.max(0, end - FIRST_LOOK_ENTRIES), end);
  while (seq < end) {
    const lines = await journal.linesAfter(seq);
    if (lines.length === 0) break;
    for (const notice of lines.filter(mayAlarm).flatMap((line) => alarmOf(decode(line)) ?? []))
      await outbox.add(notice);
    seq += lines.length;
    await nextTurn();
  }
  // Only after the notices are durable, so that a crash skips none.
  if (seq !== stored) await cursors.set("seq", seq);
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
