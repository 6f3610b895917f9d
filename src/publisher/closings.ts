import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import { Memos } from "../journal/memos.ts";
import type { Station } from "../relay/station.ts";
import type { Outbox } from "./outbox.ts";

const PAGE = 16;

/**
 * Puts each request that has closed since the last call in the outbox, however long the gate or the forge was away.
 * The first call ever starts from now, so that adding a forge does not publish a repository's past.
 */
export async function enterClosings(
  { ledger: { journal, database }, repository }: Station,
  requests: Outbox,
): Promise<void> {
  const cursors = new Memos<number>(database.knex, "outbox cursors");
  const [cursor, head] = [await cursors.get(repository), journal.head.seq];
  // A cursor beyond the head is from before the journal was restored.
  if (cursor === undefined || cursor > head) return cursors.set(repository, head);
  let newest = cursor;
  for (let before: number | undefined = head + 1; before !== undefined; ) {
    const page: Entry[] = (await journal.latest(topic.closings(repository), PAGE, before)).filter(
      ({ seq }) => seq > cursor,
    );
    for (const { seq, payload } of ofKind(page, "receipt", "control")) {
      const closed = "changes" in payload ? payload.changes : "request_id" in payload ? [payload] : [];
      for (const { request_id } of closed) await requests.amend(request_id, { closed: true });
      newest = Math.max(newest, seq);
    }
    before = page[PAGE - 1]?.seq;
  }
  if (newest > cursor) await cursors.set(repository, newest);
}
