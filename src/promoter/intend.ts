import { measuresOf } from "../change/measures.ts";
import type { Step } from "../change/step.ts";
import type { Oid } from "../change/types.ts";
import type { Evaluation } from "../decide/evaluate.ts";
import { judgeEvidence } from "../decide/evidence.ts";
import type { Authority, Evidence, Sighting } from "../decide/facts.ts";
import type { Reading } from "../journal/shelves.ts";
import type { RequestFile } from "../ledger/board.ts";
import { knownTip, unresolvedIntents } from "../ledger/situation.ts";
import { policyDigest } from "../policy/digest.ts";
import type { Policy } from "../policy/schema.ts";
import type { Landing } from "../queue/lineup.ts";
import { checksOf, evidenceOn, queueChecks } from "../queue/runs.ts";
import { idOf } from "../records/envelope.ts";
import type { IntendedChange, Intent } from "../records/statements.ts";
import { appendAsLeader, type Promoter, statement } from "./context.ts";
import { type Inspector, lostAmong } from "./inspector.ts";

export interface Plan {
  repository: string;
  /** The policy under which the remote was asked and the commits were derived. */
  policy: Policy;
  landing: Landing;
  /** From a fetch that began after the changes were ready. */
  sightings: ReadonlyMap<RequestFile, Sighting>;
  steps: Step[];
  pack: string;
}

export interface Intended {
  id: string;
  payload: Intent;
}

/** `overtaken`: things have changed since the plan was made. `untested`: the queue commit lacks a pass that stands. */
export type Refused = "overtaken" | "untested";

function intended({ dossier, permits, conditions }: Evaluation, { commit, merged }: Step): IntendedChange {
  const { proposal, change, changedLines, sighting } = dossier;
  return {
    request_id: proposal.payload.request_id,
    candidate_commit: change.candidate,
    proposal: proposal.id,
    commit,
    records: permits,
    conditions: conditions.filter((condition) => condition.kind || "by" in condition),
    measures: measuresOf(change),
    changed_lines: [...changedLines],
    owners: sighting.owners,
    merged: Object.entries(merged),
  };
}

/** The evidence on which the commit that the target will point to passes the checks of every change that it adds. */
async function testsOf(
  promoter: Promoter,
  inspector: Inspector,
  reading: Reading,
  authority: Authority,
  plan: Plan,
  to: Oid,
  members: Evaluation[],
): Promise<{ evidence: Evidence[]; excused: string[] } | undefined> {
  const tests = { evidence: [] as Evidence[], excused: [] as string[] };
  if (plan.landing.how === "fast-forward") return tests;
  const base = plan.landing.from;
  const evidence = await evidenceOn(reading, plan.repository, [to, base]);
  const unverified = await inspector.unverified(
    authority.keyring,
    evidence,
    members.flatMap(({ dossier }) => dossier.retries),
  );
  const lost = await lostAmong(promoter, evidence);
  const checks = queueChecks({ ...authority, unverified }, { commit: to, base, members, evidence }, checksOf(members));
  for (const facts of checks) {
    const outcome = judgeEvidence({ ...facts, lost });
    if (outcome.result !== "passed") return undefined;
    tests.evidence.push(...outcome.evidence);
    if (outcome.excused) tests.excused.push(facts.name);
  }
  return tests;
}

interface Confirmed {
  file: RequestFile;
  evaluation: Evaluation;
}

/** A planned change as the journal has it now, if it is still that revision, and ready by the promoter's own facts. */
async function confirm(
  { board }: Promoter,
  inspector: Inspector,
  authority: Authority,
  { sightings }: Plan,
  planned: RequestFile,
): Promise<Confirmed | undefined> {
  const file = await board.find(planned.revision);
  if (!file || file.history.closing || file.revision.proposal !== planned.revision.proposal) return undefined;
  const [studied, sighting] = [inspector.studied(file), sightings.get(planned)];
  const evaluation = studied && sighting && (await inspector.judge(file, studied, authority, sighting));
  return evaluation?.ready ? { file, evaluation } : undefined;
}

/** Everything is read again here, so that the decision and the guards on its entry cover the same facts. */
async function decide(
  promoter: Promoter,
  inspector: Inspector,
  plan: Plan,
): Promise<{ intent: Intent; guards: Reading[] } | Refused> {
  const { repository, policy, landing, steps } = plan;
  const reading = promoter.journal.reading();
  const config = await promoter.configs.current();
  // Another promoter may have journaled other files since, and the verifier goes by the latest.
  await promoter.configs.record(config, reading);
  const situation = await promoter.situations.of(reading, config, repository);
  if (situation?.authority.policy !== policy || situation.holds.length > 0) return "overtaken";
  if ((await knownTip(reading, repository)) !== landing.from) return "overtaken";
  if ((await unresolvedIntents(reading, repository)).length > 0) return "overtaken";
  const { authority } = situation;

  const judged = await Promise.all(
    landing.changes.map(({ file }) => confirm(promoter, inspector, authority, plan, file)),
  );
  const to = steps.at(-1)?.commit;
  if (!judged.every((change) => change !== undefined) || to === undefined) return "overtaken";
  const members = judged.map(({ evaluation }) => evaluation);
  const tests = await testsOf(promoter, inspector, reading, authority, plan, to, members);
  if (!tests) return "untested";

  const changes = members.map((evaluation, i) => intended(evaluation, steps[i] as Step));
  const evidence = [...members.flatMap(({ dossier }) => dossier.evidence), ...tests.evidence];
  const issuerKeys = await inspector.issuers.keysOf(authority.keyring, evidence);
  const intent: Intent = {
    repository,
    target_ref: policy.target,
    from: landing.from,
    to,
    landing: landing.how === "queue" ? policy.queue.style : "fast-forward",
    changes,
    records: tests.evidence.map(({ id }) => id),
    excused: tests.excused,
    ...(issuerKeys.length > 0 && { issuer_keys: issuerKeys }),
    policy: policyDigest(policy),
    keys: authority.keyring.digest,
    pack: plan.pack,
    head: promoter.journal.head,
  };
  return { intent, guards: [reading, ...judged.map(({ file }) => file.reading)] };
}

/**
 * Git and the database share no transaction, so the intent is journaled first, and only if nothing that bears on the
 * decision has arrived since. In the other order, a commit could reach the target and leave no trace.
 */
export async function intend(promoter: Promoter, inspector: Inspector, plan: Plan): Promise<Intended | Refused> {
  for (;;) {
    const decision = await decide(promoter, inspector, plan);
    if (typeof decision === "string") return decision;
    if ((await promoter.witness.check(promoter.journal)) || !promoter.term.isHeld()) return "overtaken";
    const draft = await statement(promoter, "intent", decision.intent);
    if ((await appendAsLeader(promoter, [draft], decision.guards)) === "appended") {
      return { id: idOf(draft.jws), payload: decision.intent };
    }
  }
}
