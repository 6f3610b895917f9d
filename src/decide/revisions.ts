import type { Received } from "../records/envelope.ts";
import { sameSubject } from "../records/subject.ts";

type Proposed = Received<"proposal">;

export interface Revision<P extends Proposed> {
  /** The proposal that began it. */
  first: P;
  /** The one that speaks for it now. */
  latest: P;
}

export const repeats = ({ payload: a }: Proposed, { payload: b }: Proposed): boolean =>
  sameSubject(a, b) && a.source_ref === b.source_ref;

/** A proposal is the request's next revision, unless it repeats the current one. */
export function revisionsOf<P extends Proposed>(proposals: P[]): Revision<P>[] {
  const revisions: Revision<P>[] = [];
  for (const proposal of proposals) {
    const current = revisions.at(-1);
    if (current && repeats(current.latest, proposal)) current.latest = proposal;
    else revisions.push({ first: proposal, latest: proposal });
  }
  return revisions;
}

/** How many revisions follow an objection or a rejection, given where those stand in the journal. */
export function roundsOf(proposals: Proposed[], blocks: { seq: number }[]): number {
  const starts = revisionsOf(proposals).map(({ first }) => first.seq);
  return starts.filter((start, i) => blocks.some(({ seq }) => seq < start && seq > (starts[i - 1] ?? start))).length;
}
