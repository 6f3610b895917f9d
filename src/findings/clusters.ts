import type { LineRange } from "../change/types.ts";
import { onSubject } from "../decide/case.ts";
import type { Evaluation } from "../decide/evaluate.ts";
import { objectionsTo, type Raised, stands } from "../decide/objections.ts";
import { distinctSigners } from "../decide/standing.ts";
import { isComplete } from "../decide/verdict-rule.ts";
import { finding as findingSchema, isSevere } from "../records/schemas.ts";
import type { Cluster, Voice } from "../views/findings.ts";
import { gapBetween, spellLines } from "./place.ts";
import { idOf, join, type Remark, remarkOf, type Thread, voicesOf } from "./threads.ts";

/** How each thread stands in one revision. What blocks is the evaluator's word, taken as it is. */

export interface Standpoint {
  revision: number;
  evaluation: Evaluation;
  /** Of the files that threads are in. */
  changedLines: ReadonlyMap<string, LineRange[]>;
}

const rankOf = ({ severity }: Pick<Voice, "severity">): number =>
  findingSchema.shape.severity.options.indexOf(severity);

/** An objection follows the content, so one that was raised on another request belongs in this one's report. */
export function addObjectionsFromElsewhere(
  threads: Thread[],
  { revision, evaluation }: Omit<Standpoint, "changedLines">,
): void {
  const known = new Set(threads.flatMap(({ remarks }) => remarks.map(({ verdict }) => verdict.id)));
  const round = { revision, files: evaluation.dossier.change.files };
  for (const { verdict, findings } of objectionsTo(evaluation).filter((raised) => !known.has(raised.verdict.id))) {
    const remarks = findings.map((finding) => remarkOf(verdict, finding, round));
    join(threads, remarks);
  }
}

function clusterOf(thread: Thread, objections: Raised[], { revision, evaluation, changedLines }: Standpoint): Cluster {
  const { remarks, place } = thread;
  const { request_id } = evaluation.dossier.proposal.payload;
  const raisedIn = ({ verdict, finding }: Remark): Raised | undefined =>
    objections.find((raised) => raised.verdict.id === verdict.id && raised.findings.includes(finding));
  const isOwn = ({ verdict }: Remark): boolean => verdict.payload.request_id === request_id;
  const raised = remarks.flatMap((remark) => raisedIn(remark) ?? []);
  const standing = [...new Set(raised.filter(stands).map(({ verdict }) => verdict.id))];
  const waived = raised.some(({ liftedBy }) => liftedBy.some(({ kind }) => kind === "waiver"));

  const last = voicesOf(thread);
  const upheld = last.filter(({ clearedIn }) => clearedIn === undefined);
  const isFixed = upheld.length === 0 && standing.length === 0 && !waived;
  const isNew = remarks.every((remark) => remark.revision === revision && isOwn(remark));
  const lead = (upheld.length ? upheld : last).reduce((a, b) => (rankOf(b.finding) < rankOf(a.finding) ? b : a));

  const complete = onSubject(evaluation, evaluation.dossier.verdicts).filter(({ payload }) => isComplete(payload));
  const raisers = distinctSigners(last.map(({ verdict }) => verdict));
  const silent = isFixed ? [] : complete.filter(({ signer }) => !raisers.includes(signer));
  const hasAnswered = ({ verdict }: Remark): boolean =>
    complete.some(({ signer, payload }) => signer === verdict.signer && payload.review === verdict.payload.review);
  const isDoubted =
    last.some(({ finding, clearedIn }) => !isSevere(finding) || clearedIn !== undefined) ||
    silent.some(({ payload, objection }) => payload.review === lead.verdict.payload.review && !objection);
  const { lines } = place;

  return {
    id: idOf(thread),
    state: isFixed ? "fixed" : isNew ? "new" : "open",
    severity: lead.finding.severity,
    path: place.path,
    lines: lines && spellLines(lines),
    claim: lead.finding.claim,
    blocks: standing.length > 0,
    objections: standing,
    waived: waived && standing.length === 0,
    on_changed_line:
      lines !== undefined && (changedLines.get(place.path) ?? []).some((range) => gapBetween(range, lines) === 0),
    first_revision: remarks[0]?.revision ?? revision,
    fixed_in: isFixed ? Math.max(...last.map(({ clearedIn = revision }) => clearedIn)) : undefined,
    disputed: !isFixed && isSevere(lead.finding) && isDoubted,
    not_raised_by: distinctSigners(silent),
    not_rechecked_by: distinctSigners(
      upheld.filter((r) => r.revision < revision && !hasAnswered(r)).map((r) => r.verdict),
    ),
    voices: last.map((remark) => ({
      ...remark.finding,
      reviewer: remark.verdict.signer,
      review: remark.verdict.payload.review,
      verdict: remark.verdict.id,
      request_id: remark.verdict.payload.request_id,
      revision: isOwn(remark) ? remark.revision : undefined,
      cleared_in: remark.clearedIn,
    })),
  };
}

/** What blocks comes first, and what is fixed last. */
export function clustersOf(threads: Thread[], standpoint: Standpoint): Cluster[] {
  const objections = objectionsTo(standpoint.evaluation);
  const tierOf = ({ blocks, state }: Cluster): number => (blocks ? 0 : state === "fixed" ? 2 : 1);
  return threads
    .map((thread) => clusterOf(thread, objections, standpoint))
    .sort((a, b) => tierOf(a) - tierOf(b) || rankOf(a) - rankOf(b));
}
