import { type Change, type LineRange, MODE } from "../change/types.ts";
import { type Evaluation, evaluate } from "../decide/evaluate.ts";
import type { Authority } from "../decide/facts.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { GateError } from "../errors.ts";
import { attendanceOf } from "../findings/attendance.ts";
import { addObjectionsFromElsewhere, clustersOf } from "../findings/clusters.ts";
import type { Thread } from "../findings/threads.ts";
import { changedLines } from "../git/changes.ts";
import type { Mirror } from "../git/mirror.ts";
import type { RequestFile } from "../ledger/board.ts";
import { gatherDossier } from "../ledger/gather.ts";
import type { RequestKey } from "../ledger/history.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { absentFrom, mirrorWith } from "../ledger/materialise.ts";
import { sameSubject, subjectOf } from "../records/subject.ts";
import type { Answer, FindingsReport } from "../views/findings.ts";
import { seenBy } from "./status.ts";
import { threadsOf } from "./threads.ts";
import { type Viewer, viewRequest } from "./viewer.ts";

async function changedLinesAt(mirror: Mirror, change: Change, threads: Thread[]): Promise<Map<string, LineRange[]>> {
  const paths = new Set(threads.flatMap(({ place }) => (place.lines ? place.path : [])));
  const files = change.files.filter((f) => paths.has(f.path) && f.content === "text" && f.newMode !== MODE.absent);
  const ranges = new Map<string, LineRange[]>();
  if (files.length === 0 || (await absentFrom(mirror, [change.candidate])).size > 0) return ranges;
  for (const file of files) {
    ranges.set(file.path, file.oldMode === MODE.absent ? [[1, file.added]] : await changedLines(mirror, file));
  }
  return ranges;
}

async function reportOf(ledger: Ledger, evaluation: Evaluation, isLive: boolean): Promise<FindingsReport> {
  const { authority, dossier } = evaluation;
  const subject = subjectOf(dossier.proposal.payload);
  const revision = revisionsOf(dossier.proposals).length;
  const hasFindings = dossier.verdicts.some(({ payload }) => payload.findings.length > 0);
  const wanted = isLive && hasFindings ? [subject.candidate_commit] : [];
  // What was found is worth reading while the remote is away, even if some of it cannot then be placed.
  const mirror = await mirrorWith(ledger, subject.repository, authority.policy, wanted).catch(() =>
    ledger.mirrors.of(subject.repository),
  );
  const threads = await threadsOf(mirror, dossier);
  addObjectionsFromElsewhere(threads, { revision, evaluation });
  const changedLines = await changedLinesAt(mirror, dossier.change, threads);
  const reviewers = attendanceOf(evaluation, isLive);
  const findings = clustersOf(threads, { revision, evaluation, changedLines });
  return { ...subject, revision, all_in: !reviewers.some(({ awaited }) => awaited), reviewers, findings };
}

/**
 * The current revision's report, with nothing left out. Until it is `all_in`, it must not be put where a reviewer
 * could read it.
 */
export const fullFindingsOf = (ledger: Ledger, authority: Authority, file: RequestFile): Promise<FindingsReport> =>
  reportOf(ledger, file.under(authority), !file.history.closing);

/** An earlier revision, judged as if it were the current one. A blind viewer gains no verdict by asking for it. */
async function asOf(
  { journal }: Ledger,
  { authority, dossier }: Evaluation,
  blind: boolean,
  revision: number,
): Promise<Evaluation> {
  const { request_id } = dossier.proposal.payload;
  const proposal = revisionsOf(dossier.proposals)[revision - 1]?.latest;
  const remedy = `To see its revisions, run: gate show ${request_id}`;
  if (!proposal) throw new GateError("not_found", `${request_id} has no revision ${revision}.`, remedy);
  const earlier = dossier.proposals.slice(0, dossier.proposals.indexOf(proposal));
  const then = await gatherDossier(journal.reading(), earlier, proposal);
  return evaluate(authority, blind ? { ...then, verdicts: dossier.verdicts, waivers: dossier.waivers } : then);
}

/** A revision's report as this viewer may see it. The current revision, by default. */
export async function findingsOf(viewer: Viewer, key: RequestKey, revision?: number): Promise<FindingsReport> {
  const { ledger, identity } = viewer;
  const { scene, file } = await viewRequest(viewer, key);
  const { evaluation, blind } = seenBy(viewer, scene, file);
  const isCurrent = revision === undefined || revision === revisionsOf(file.history.proposals).length;
  const judged = isCurrent ? evaluation : await asOf(ledger, evaluation, blind, revision);
  const isLive = !file.history.closing && sameSubject(judged.dossier.proposal.payload, file.history.proposal.payload);
  const report = await reportOf(ledger, judged, isLive);
  if (!blind) return report;
  const hide = (given: Answer): Answer =>
    given.reviewer === identity.name
      ? given
      : { review: given.review, reviewer: given.reviewer, answer: "hidden", awaited: false };
  return isLive ? { ...report, blind, all_in: false, reviewers: report.reviewers.map(hide) } : { ...report, blind };
}
