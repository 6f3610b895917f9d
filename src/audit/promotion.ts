import { fingerprintOf } from "../change/fingerprint.ts";
import { withMeasures } from "../change/measures.ts";
import { positionsFrom } from "../change/merge-base.ts";
import type { Member } from "../change/queue-commit.ts";
import { recording, shapeOf } from "../change/shape.ts";
import { checkChain } from "../change/step.ts";
import type { ObjectSource } from "../change/types.ts";
import { freezerOf, frozenBy } from "../decide/controls.ts";
import { type Evaluation, evaluate } from "../decide/evaluate.ts";
import type { Authority, Dossier, Evidence } from "../decide/facts.ts";
import { builderOf } from "../decide/standing.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { memberOf } from "../ledger/materialise.ts";
import { openPack } from "../packs/open.ts";
import type { Policy } from "../policy/schema.ts";
import { claimsOf } from "../records/oidc.ts";
import { isIssued } from "../records/oidc-verify.ts";
import type { IntendedChange, Intent, Statement } from "../records/statements.ts";
import { some } from "../text.ts";
import {
  asIntended,
  disregarding,
  dossierFor,
  excusedIn,
  isOverridden,
  judgeQueueCommit,
  obstacleIn,
  obstacleUnder,
  queueEvidenceFor,
} from "./decision.ts";
import { fault } from "./faults.ts";
import { authorityOf, type Rules } from "./in-force.ts";

const without = (ids: string[], others: string[]): string[] => ids.filter((id) => !others.includes(id));

async function checkCommits(source: ObjectSource, policy: Policy, intent: Intent, members: Member[]): Promise<void> {
  const { from, to, landing, changes } = intent;
  if (changes.at(-1)?.commit !== to)
    throw fault(`It moves the target to ${to}, which is not its last change's commit.`);
  if (landing === "fast-forward") {
    const [only, ...others] = members;
    if (others.length === 0 && only?.change.base === from && only.change.candidate === to) return;
    throw fault("It is not the fast-forward of one change from that change's base.");
  }
  if (policy.landing !== "queue" || policy.queue.style !== landing)
    throw fault(`It lands by ${landing}, which the policy did not allow.`);
  const steps = changes.map(({ request_id: id, commit, merged = [] }) => ({
    id,
    commit,
    merged: Object.fromEntries(merged),
  }));
  await checkChain(source, from, members, steps, landing);
}

/** The change was ready, and the intent tells truly on whose word: stories and exposure go by what it cites. */
function checkChange(authority: Authority, dossier: Dossier, intended: IntendedChange): Evaluation {
  const { request_id, records } = intended;
  // These two notes chose which objections and authors were gathered.
  if (
    fingerprintOf(dossier.change.files) !== dossier.fingerprint ||
    builderOf(authority, dossier.proposal)?.name !== dossier.proposal.builder
  )
    throw fault(`The journal describes another change or builder than the proposal of ${request_id} does.`);
  const evaluation = evaluate(authority, dossier);
  if (!evaluation.ready) throw fault(`${request_id} did not meet the policy. ${obstacleIn(evaluation)}`);

  const [idle] = without(records, evaluation.permits);
  if (idle) throw fault(`For ${request_id} it cites the record ${idle}, which permitted nothing.`);
  // The promoter leaves out evidence whose artifacts were lost, which only it could see.
  const uncited = without(evaluation.permits, records);
  if (uncited.length > 0 && obstacleUnder(disregarding(authority, uncited), dossier))
    throw fault(`For ${request_id} it does not cite ${some(uncited)}, on which the change relied.`);
  if (isOverridden(intended) !== evaluation.overridden || without(excusedIn(evaluation), excusedIn(intended)).length)
    throw fault(`It misreports an override or an excused failure of ${request_id}.`);
  return evaluation;
}

function checkQueueTests(authority: Authority, intent: Intent, members: Evaluation[], evidence: Evidence[]): void {
  const { unpassed, excused, permits } = judgeQueueCommit(authority, intent, members, evidence);
  if (unpassed.length > 0) throw fault(`The queue commit ${intent.to} had not passed ${some(unpassed)}.`);
  const onCited = judgeQueueCommit(
    disregarding(authority, without(permits, intent.records)),
    intent,
    members,
    evidence,
  );
  if ([onCited.unpassed, without(intent.records, permits), without(excused, intent.excused)].flat().length > 0)
    throw fault(`It misreports the evidence for the queue commit ${intent.to}.`);
}

/** A CI job's evidence counts only if one of the issuers' keys that the intent names vouches for it. */
async function unissuedAmong(evidence: Evidence[], { aud, issuer_keys = [] }: Statement<"intent">): Promise<string[]> {
  const fromJobs = evidence.filter(claimsOf);
  const issued = await Promise.all(fromJobs.map((record) => isIssued(aud, record, issuer_keys)));
  return fromJobs.filter((_, i) => !issued[i]).map(({ id }) => id);
}

/** Derives an intent again, from its pack and the journal before it. Returns its changes, in order. */
export async function checkPromotion(
  reader: Reader,
  rules: Rules,
  intent: Statement<"intent">,
  pack: Buffer,
): Promise<Member[]> {
  const { repository, target_ref, from, changes } = intent;
  if (target_ref !== rules.policy.target) throw fault(`It moves ${target_ref}, which was not the policy's target.`);
  const freezer = freezerOf(repository, ofKind(await reader.topics([topic.freezes]), "control", "move"));
  if (freezer) throw fault(`It lands during a freeze. ${frozenBy(repository, freezer).reason}`);

  const source = recording(await openPack(pack));
  const read = [];
  for (const intended of changes) {
    const dossier = await dossierFor(reader, intent, intended);
    const shape = await shapeOf(source, dossier.proposal.payload.base_commit, intended.candidate_commit);
    read.push({ intended, dossier, change: withMeasures(shape, intended.measures) });
  }
  const bases = await positionsFrom(
    source,
    from,
    read.map(({ change }) => change),
  );
  const queueEvidence = await queueEvidenceFor(reader, intent);
  const unissued = await unissuedAmong([...read.flatMap(({ dossier }) => dossier.evidence), ...queueEvidence], intent);
  const authority = disregarding(await authorityOf(rules, reader), unissued);
  const evaluations = read.map(({ intended, dossier, change }, i) =>
    checkChange(authority, asIntended(dossier, intended, change, bases[i] ?? "astray"), intended),
  );
  const members = read.map(({ dossier, change }) => memberOf(rules.policy, dossier.proposal, change));
  await checkCommits(source, rules.policy, intent, members);
  checkQueueTests(authority, intent, evaluations, queueEvidence);
  return members;
}
