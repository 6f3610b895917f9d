import { setImmediate as nextTurn } from "node:timers/promises";
import { type Evaluation, evaluate } from "../decide/evaluate.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { GateError } from "../errors.ts";
import { clustersOf } from "../findings/clusters.ts";
import { type Activity, attemptsOf, figuresOf } from "../findings/figures.ts";
import { soleObstacleOf } from "../findings/without.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import { gatherDossier } from "../ledger/gather.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Fleet } from "../views/fleet.ts";
import { closedBy } from "./lists.ts";
import { seenBy } from "./status.ts";
import { threadsOf } from "./threads.ts";
import { allScenes, readsAll, type Scene, type Viewer, viewRepository } from "./viewer.ts";

/** For each repository. */
const MOST_CLOSED = 10_000;
const PAGE = 200;

/** Newest first, and no further back than the window, so that the cost does not follow the whole journal. */
async function closedSince({ journal }: Ledger, repository: string, since: string): Promise<string[]> {
  const ids: string[] = [];
  for (let before: number | undefined; ids.length <= MOST_CLOSED; ) {
    const page = (await journal.latest(topic.closings(repository), PAGE, before)).filter(({ at }) => at >= since);
    for (const id of page.flatMap(closedBy)) ids.push(id);
    if (page.length < PAGE) break;
    before = page.at(-1)?.seq;
  }
  return ids;
}

async function findingsIn(ledger: Ledger, evaluation: Evaluation, since: string): Promise<Activity["findings"]> {
  const { dossier } = evaluation;
  const recent = new Set(
    dossier.verdicts.filter((v) => v.at >= since && v.payload.findings.length > 0).map((v) => v.id),
  );
  if (recent.size === 0) return [];
  const threads = await threadsOf(await ledger.mirrors.of(dossier.proposal.payload.repository), dossier);
  const revision = revisionsOf(dossier.proposals).length;
  return clustersOf(threads, { revision, evaluation, changedLines: new Map() }).map(({ state, waived, voices }) => ({
    state,
    waived,
    raisers: voices.filter(({ verdict }) => recent.has(verdict)).map(({ reviewer }) => reviewer),
    shared: new Set(voices.map(({ reviewer }) => reviewer)).size > 1,
  }));
}

/** Each revision is placed as it was on arrival: by now its branch has moved on, and so has the target. */
async function caughtIn(
  { journal }: Ledger,
  { authority, dossier }: Evaluation,
  since: string,
): Promise<Activity["caught"]> {
  const caught: Activity["caught"] = [];
  if (!dossier.verdicts.some(({ objection, at }) => objection && at >= since)) return caught;
  const { proposals } = dossier;
  for (const [i, { latest }] of revisionsOf(proposals).entries()) {
    const then = await gatherDossier(journal.reading(), proposals.slice(0, proposals.indexOf(latest)), latest);
    const obstacle = soleObstacleOf(evaluate(authority, { ...then, sighting: latest.sighting }));
    const { repository, request_id } = latest.payload;
    if (obstacle && then.verdicts.some((v) => v.signer === obstacle.reviewer && v.objection && v.at >= since)) {
      caught.push({ repository, request_id, revision: i + 1, ...obstacle });
    }
  }
  return caught;
}

async function activityIn(ledger: Ledger, evaluation: Evaluation, since: string): Promise<Activity> {
  const { proposal, proposals, verdicts } = evaluation.dossier;
  const { repository, request_id } = proposal.payload;
  const names = proposals.map(({ payload }) => topic.jobs(repository, payload.candidate_commit));
  const jobs = ofKind(await ledger.journal.reading().topics([...new Set(names)]), "lease", "lapse").filter(
    ({ job }) => job.kind === "review" && job.request_id === request_id,
  );
  const own = verdicts.filter(({ payload }) => payload.request_id === request_id);
  return {
    attempts: attemptsOf(own, jobs, since),
    findings: await findingsIn(ledger, evaluation, since),
    caught: await caughtIn(ledger, evaluation, since),
  };
}

const reviewersOf = ({ authority: { policy, keyring } }: Scene): string[] =>
  Object.values(policy.reviews).flatMap(({ reviewers }) =>
    keyring.listed(reviewers, "reviewer").map(({ name }) => name),
  );

/** The figures of every reviewer in the repositories that the viewer reads, judged under today's policy and keys. */
export async function fleetOf(viewer: Viewer, since: string, repository?: string): Promise<Fleet> {
  const { ledger, identity } = viewer;
  if (!identity.roles.some((role) => role === "operator" || role === "approver")) {
    const problem = `${identity.name} is neither an operator nor an approver.`;
    throw new GateError("not_permitted", problem, "Use the key of someone who is.");
  }
  const named = repository ? [await viewRepository(viewer, repository)] : await allScenes(viewer);
  const scenes = named.filter((scene) => readsAll(viewer, scene));
  const parts: Activity[] = [];
  let [withheld, truncated] = [0, false];
  for (const scene of scenes) {
    const open = (await ledger.board.open(scene.repository)).map(({ id }) => id);
    const closed = await closedSince(ledger, scene.repository, since);
    truncated ||= closed.length > MOST_CLOSED;
    for (const request_id of new Set([...closed.slice(0, MOST_CLOSED).reverse(), ...open])) {
      const file = await ledger.board.find({ repository: scene.repository, request_id });
      const seen = file && seenBy(viewer, scene, file);
      // Even a count would tell a reviewer what the others have said.
      if (seen?.blind) withheld++;
      else if (seen) parts.push(await activityIn(ledger, seen.evaluation, since));
      await nextTurn();
    }
  }
  const activity: Activity = {
    attempts: parts.flatMap(({ attempts }) => attempts),
    findings: parts.flatMap(({ findings }) => findings),
    caught: parts.flatMap(({ caught }) => caught),
  };
  const listed = new Set(scenes.flatMap(reviewersOf));
  const names = [...new Set([...listed, ...activity.attempts.map(({ reviewer }) => reviewer)])].sort();
  const reviewers = names.map((name) => figuresOf(name, listed.has(name), activity));
  return { since, requests: parts.length, withheld, truncated, reviewers };
}
