import { isUnmet } from "../decide/conditions.ts";
import { sha256 } from "../digest.ts";
import type { Forge } from "../forge/connect.ts";
import { hasStatus } from "../forge/error.ts";
import { closing, comment, issue, review } from "../forge/posts.ts";
import { numberIn } from "../forge/pulls.ts";
import { newSign, show } from "../forge/signs.ts";
import type { RequestFile } from "../ledger/board.ts";
import { fullFindingsOf } from "../reads/findings.ts";
import { requestsAt } from "../relay/ownership.ts";
import { fetchHead, type Station, warn } from "../relay/station.ts";
import type { Listing } from "../relay/watch.ts";
import type { Cluster, FindingsReport } from "../views/findings.ts";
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

/** One request's turn in a round. */
interface Turn extends Round {
  file: RequestFile;
  status: Status;
  report(): Promise<FindingsReport>;
}

const MOST_ISSUES_A_REVISION = 10;
/** How long after a squash an agent's pull request is looked out for, should the list be unreadable. */
const LISTING_PATIENCE_MS = 3_600_000;

/** A commit has one sign. A request that is over leaves it to another for the same commit that is open, or has landed. */
async function givesWay({ station, status }: Turn): Promise<boolean> {
  const { repository, request_id, candidate_commit, state, conditions } = status;
  if (state !== "withdrawn") return conditions.some((each) => isUnmet(each) && each.code === "already_promoted");
  const requests = await requestsAt(station.ledger.journal.reading(), repository, candidate_commit);
  return requests.some(
    ({ proposal, closing }) => proposal.payload.request_id !== request_id && closing?.kind !== "control",
  );
}

async function showChecklist(turn: Turn): Promise<void> {
  const { station, forge, requests, status } = turn;
  const { request_id, candidate_commit } = status;
  const [sheet, stage] = [requests.sheet(request_id), stageOf(status)];
  if (sheet.stage === stage || (await givesWay(turn))) return;
  const sign = sheet.sign?.commit === candidate_commit ? sheet.sign : newSign(candidate_commit);
  const inDoubt = sign === sheet.sign && sheet.stage === undefined;
  await requests.amend(request_id, { sign, stage: undefined });
  const shown = await show(forge, sign, checklistOf(status), inDoubt).catch((error) => {
    // The commit is gone from the forge, or has all the statuses that it can hold.
    if (!hasStatus(error, 422)) throw error;
    warn(station, `gave up a checklist for ${request_id}`, error);
    return sign;
  });
  await requests.amend(request_id, { sign: shown, stage });
}

/** The pull request that was relayed, or else one for the branch that the builder proposed. */
async function pullFor({
  requests,
  listing,
  status: { request_id, source_ref, closed_at },
}: Turn): Promise<number | undefined> {
  const relayed = numberIn(source_ref);
  if (relayed) return relayed;
  const [listed, known] = [listing?.byBranch.get(source_ref)?.number, requests.sheet(request_id).pull];
  if (listed && listed !== known) await requests.amend(request_id, { pull: listed });
  return listed ?? (closed_at ? known : undefined);
}

async function postReview(
  { station, forge, requests, listing, file, status, report }: Turn,
  pull: number,
): Promise<void> {
  const { request_id, base_commit, candidate_commit, closed_at } = status;
  const name = `review ${pull} ${base_commit} ${candidate_commit}`;
  // The listing spares an open request that has fallen behind its pull request a fetch in every round.
  const isBehind = !closed_at && listing?.byNumber.get(pull)?.head !== candidate_commit;
  if (requests.isDone(request_id, name) || isBehind || !(await fetchHead(station, pull, candidate_commit))) return;
  const found = await report();
  const places = await placesOf(
    await station.ledger.mirrors.of(station.repository),
    file.dossier.change,
    found.findings,
  );
  await requests.once(request_id, name, review(forge, pull, candidate_commit, reviewOf(found, places)));
}

/** A forge sees for itself that a head has landed, but not its squashed copy. Newer work keeps it open. */
async function closeSquashed({ station, forge, requests, status }: Turn, pull: number, commit: string): Promise<void> {
  if (!(await fetchHead(station, pull, status.candidate_commit))) return;
  await requests.once(status.request_id, "landed", comment(forge, pull, landedNote(commit)));
  await requests.once(status.request_id, "closed", closing(forge, pull));
}

const predatesChange = ({ state, blocks, waived, on_changed_line, voices }: Cluster): boolean =>
  state !== "fixed" && !blocks && !waived && !on_changed_line && voices.every(({ preexisting }) => preexisting);

/** Reviewers meet the same old fault in change after change. It is known again by its path and its words. */
const keyOf = ({ path, claim }: Cluster): string => sha256(`${path}\0${claim.toLowerCase().match(/[\p{L}\p{N}]+/gu)}`);

async function fileIssues({ forge, requests, findings, status, report }: Turn): Promise<void> {
  const name = `issues ${status.candidate_commit}`;
  if (requests.isDone(status.request_id, name)) return;
  const found = await report();
  for (const finding of found.findings.filter(predatesChange).slice(0, MOST_ISSUES_A_REVISION)) {
    const { title, body } = issueOf(found, finding);
    await findings.once(keyOf(finding), "issue", issue(forge, title, body));
  }
  await requests.markDone(status.request_id, name);
}

/** An agent's pull request may have been opened since the list was last read. */
function isListedSince({ listing }: Round, time: string): boolean {
  return (listing?.at ?? 0) > Date.parse(time) || Date.now() - Date.parse(time) > LISTING_PATIENCE_MS;
}

/** Returns whether the request has closed, and nothing more is owed for it. */
export async function publishRequest(round: Round, file: RequestFile): Promise<boolean> {
  const { station, vantage } = round;
  const { status, isReviewed } = showingOf(vantage, file);
  let reading: Promise<FindingsReport> | undefined;
  const report: Turn["report"] = () => (reading ??= fullFindingsOf(station.ledger, vantage.scene.authority, file));
  const turn = { ...round, file, status, report };

  await showChecklist(turn);
  const pull = await pullFor(turn);
  if (isReviewed && pull) await postReview(turn, pull);
  const squashed = file.history.intent?.payload.landing === "squash" && status.promoted_commit;
  if (squashed && pull) await closeSquashed(turn, pull, squashed);
  if (isReviewed && station.policy.forge?.file_preexisting) await fileIssues(turn);
  return status.closed_at !== null && (!squashed || pull !== undefined || isListedSince(round, status.closed_at));
}
