import type { Knex } from "knex";
import type { Head } from "../records/statements.ts";
import { type Draft, decode, type Entry, seal, uniqueIdOf } from "./entries.ts";
import { filingOf } from "./filing.ts";
import { type Row, takenIds, writeRows } from "./rows.ts";

/** `outdated`: something that a guard had read has changed. `unchanged`: there was nothing new to write. */
export type Outcome = "appended" | "unchanged" | "outdated";

/** A condition of an append, asked under the write lock. `pending` names what earlier appends of its group change. */
export interface Guard {
  isCurrent(pending: ReadonlySet<string>): boolean;
}

export interface Append {
  drafts: Draft[];
  guards: Guard[];
  outcome: Outcome;
}

/** Chains a group of appends after `start`, as if each had come alone, and sets each one's outcome. */
export async function writeGroup(trx: Knex, start: Head, appends: Append[]): Promise<{ entries: Entry[]; head: Head }> {
  const ids = new Map(appends.flatMap(({ drafts }) => drafts.map((draft) => [draft, uniqueIdOf(draft)])));
  const taken = new Set(
    await takenIds(
      trx,
      [...ids.values()].filter((id) => id !== undefined),
    ),
  );
  const changed = new Set<string>();
  const [rows, entries, at] = [[] as Row[], [] as Entry[], new Date()];
  let head = start;

  for (const append of appends) {
    if (!append.guards.every((guard) => guard.isCurrent(changed))) append.outcome = "outdated";
    else if (append.drafts.some((draft) => taken.has(ids.get(draft) ?? ""))) append.outcome = "unchanged";
    if (append.outcome !== "appended") continue;

    for (const draft of append.drafts) {
      const sealed = seal(head, draft, at);
      const entry = decode(sealed.line);
      const [filing, unique] = [filingOf(entry), ids.get(draft)];
      for (const name of filing.topics) changed.add(name);
      for (const [name] of [...(filing.set ?? []), ...(filing.clear ?? [])]) changed.add(name);
      if (unique) taken.add(unique);
      rows.push({ seq: entry.seq, line: sealed.line, unique, filing });
      entries.push(entry);
      head = sealed.head;
    }
  }
  if (rows.length > 0) await writeRows(trx, rows, head);
  return { entries, head };
}
