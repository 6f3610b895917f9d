import { isUnmet } from "../decide/conditions.ts";
import { sha256 } from "../digest.ts";
import type { Forge } from "../forge/connect.ts";
import { closing, comment, issue, review } from "../forge/posts.ts";
import { numberIn } from "../forge/pulls.ts";
import { newSign, show } from "../forge/signs.ts";
import type { RequestFile } from "../ledger/board.ts";
import { fullFindingsOf } from "../reads/findings.ts";
import { requestsAt } from "../relay/ownership.ts";
import { fetchHead, type Station } from "../relay/station.ts";
import type { Listing } from "../relay/watch.ts";
import type { FindingsReport } from "../views/findings.ts";
import type { Status } from "../views/status.ts";
import { checklistOf, stageOf } from "./checklist.ts";
import { showingOf, type Vantage } from "./onlooker.ts";
import type { Outbox } from "./outbox.ts";
import { placesOf } from "./placing.ts";
import { issueOf, landedNote, reviewOf } from "./wording.ts";

/** Bringing the forge up to date with one request. Each step does nothing when it has been done. */

export interface Round {
  station: Station;
  forge: Forge;
  requests: Outbox;
  findings: Outbox;
  vantage: Vantage;
  listing?: Listing;
}

const MOST_ISSUES_A_REVISION = 10;
/** How long after a squash an agent's pull request is looked out for, should the list be unreadable. */
const LISTING_PATIENCE_MS = 3_600_000;

/** A commit has one sign. A request that is over leaves it to another for the same commit that is open, or has landed. */
async function givesWay(
  { ledger }: Station,
  { repository, request_id, candidate_commit, state, conditions }: Status,
): Promise<boolean> {
  if (state !== "withdrawn") return conditions.some((each) => isUnmet(each) && each.code === "already_promoted");
  const others = await requestsAt(ledger.journal.reading(), repository, candidate_commit);
  return others.some(
    ({ proposal, closing }) => proposal.payload.request_id !== request_id && closing?.kind !== "control",
  );
}

async function showChecklist({ station, forge, requests }: Round, status: Status): Promise<void> {
  const { request_id, candidate_commit } = status;
  const [sheet, stage] = [requests.sheet(request_id), stageOf(status)];
  if (sheet.stage === stage || (await givesWay(station, status))) return;
  const sign = sheet.sign?.commit === candidate_commit ? sheet.sign : newSign(candidate_commit);
  const inDoubt = sign === sheet.sign && sheet.stage === undefined;
  await requests.amend(request_id, { sign, stage: undefined });
  await requests.amend(request_id, { sign: await show(forge, sign, checklistOf(status), inDoubt), stage });
}

/** The pull request that was relayed, or else one for the branch that the builder proposed. */
async function pullFor(
  { requests, listing }: Round,
  { request_id, source_ref, closed_at }: Status,
): Promise<number | undefined> {
  const relayed = numberIn(source_ref);
  if (relayed) return relayed;
  const [listed, known] = [listing?.byBranch.get(source_ref)?.number, requests.sheet(request_id).pull];
  if (listed && listed !== known) await requests.amend(request_id, { pull: listed });
  return listed ?? (closed_at ? known : undefined);
}

async function isHeadOf({ station }: Round, pull: number, { candidate_commit }: Status): Promise<boolean> {
  return (await fetchHead(station, pull, candidate_commit)) !== undefined;
}

async function postReview(
  round: Round,
  { dossier }: RequestFile,
  status: Status,
  pull: number,
  report: () => Promise<FindingsReport>,
): Promise<void> {
  const { station, forge, requests, listing } = round;
  const { request_id, base_commit, candidate_commit, closed_at } = status;
  const name = `review ${pull} ${base_commit} ${candidate_commit}`;
  // The listing spares an open request that has fallen behind its pull request a fetch in every round.
  const isBehind = !closed_at && listing?.byNumber.get(pull)?.head !== candidate_commit;
  if (requests.isDone(request_id, name) || isBehind || !(await isHeadOf(round, pull, status))) return;
  const found = await report();
  const places = await placesOf(await station.ledger.mirrors.of(station.repository), dossier.change, found.findings);
  await requests.once(request_id, name, review(forge, pull, candidate_commit, reviewOf(found, places)));
}

/** Reviewers meet the same old fault in change after change. It is known again by its path and its words. */
async function fileIssues(
  { forge, requests, findings }: Round,
  status: Status,
  report: () => Promise<FindingsReport>,
): Promise<void> {
  const { request_id, candidate_commit } = status;
  const name = `issues ${candidate_commit}`;
  if (requests.isDone(request_id, name)) return;
  const found = await report();
  const old = found.findings.filter(
    ({ state, blocks, waived, on_changed_line, voices }) =>
      state !== "fixed" && !blocks && !waived && !on_changed_line && voices.every(({ preexisting }) => preexisting),
  );
  for (const finding of old.slice(0, MOST_ISSUES_A_REVISION)) {
    const { title, body } = issueOf(found, finding);
    const words = finding.claim
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
    await findings.once(sha256(`${finding.path}\0${words}`), "issue", issue(forge, title, body));
  }
  await requests.amend(request_id, { posts: { ...requests.sheet(request_id).posts, [name]: true } });
}

/** A forge sees for itself that a head has landed, but not its squashed copy. Newer work keeps it open. */
async function closeSquashed(round: Round, status: Status, pull: number, commit: string): Promise<void> {
  const { forge, requests } = round;
  if (!(await isHeadOf(round, pull, status))) return;
  await requests.once(status.request_id, "landed", comment(forge, pull, landedNote(commit)));
  await requests.once(status.request_id, "closed", closing(forge, pull));
}

/** Returns whether the request has closed, and nothing more is owed for it. */
export async function publishRequest(round: Round, file: RequestFile): Promise<boolean> {
  const { station, vantage, listing } = round;
  const { status, isReviewed } = showingOf(vantage, file);
  let reading: Promise<FindingsReport> | undefined;
  const report = (): Promise<FindingsReport> =>
    (reading ??= fullFindingsOf(station.ledger, vantage.scene.authority, file));

  await showChecklist(round, status);
  const pull = await pullFor(round, status);
  if (isReviewed && pull) await postReview(round, file, status, pull, report);
  const squashed = file.history.intent?.payload.landing === "squash" && status.promoted_commit;
  if (squashed && pull) await closeSquashed(round, status, pull, squashed);
  if (isReviewed && station.policy.forge?.file_preexisting) await fileIssues(round, status, report);

  if (!status.closed_at) return false;
  // An agent's pull request may have been opened since the list was last read.
  const closedAt = Date.parse(status.closed_at);
  return (
    !squashed || pull !== undefined || (listing?.at ?? 0) > closedAt || Date.now() - closedAt > LISTING_PATIENCE_MS
  );
}
