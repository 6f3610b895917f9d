import type { Change, Position } from "../change/types.ts";
import { isUnmet } from "../decide/conditions.ts";
import { type Evaluation, evaluate } from "../decide/evaluate.ts";
import { judgeEvidence } from "../decide/evidence.ts";
import type { Authority, Dossier, Evidence } from "../decide/facts.ts";
import type { Reader } from "../journal/reader.ts";
import { gatherDossier } from "../ledger/gather.ts";
import { historyOf } from "../ledger/history.ts";
import { checksOf, evidenceOn, queueChecks } from "../queue/runs.ts";
import type { IntendedChange, Intent } from "../records/statements.ts";
import { fault } from "./faults.ts";

/** The promoter's decision, made again from the journal as it stood before the intent. */

export async function dossierFor(reader: Reader, { repository }: Intent, intended: IntendedChange): Promise<Dossier> {
  const { request_id, candidate_commit } = intended;
  const history = await historyOf(reader, { repository, request_id });
  if (history?.proposal.id !== intended.proposal || history.proposal.payload.candidate_commit !== candidate_commit)
    throw fault(`It lands ${candidate_commit}, which was not the current revision of ${request_id}.`);
  if (history.closing) throw fault(`It lands ${request_id}, which had been closed by entry ${history.closing.seq}.`);
  return gatherDossier(reader, history.proposals.slice(0, -1), history.proposal);
}

/** Of the journal's notes on the change, none is used. What took a blob or the remote is as the promoter signed it. */
export const asIntended = (
  dossier: Dossier,
  intended: IntendedChange,
  change: Change,
  base: Position["base"],
): Dossier => ({
  ...dossier,
  change,
  changedLines: new Map(intended.changed_lines),
  sighting: { source: intended.candidate_commit, position: { base }, owners: intended.owners },
});

export const disregarding = (authority: Authority, ids: string[]): Authority => ({
  ...authority,
  unverified: new Set([...(authority.unverified ?? []), ...ids]),
});

/** The first thing that keeps a change from landing, in words. */
export function obstacleIn({ conditions }: Evaluation): string | undefined {
  const unmet = conditions.find(isUnmet);
  return unmet && `${unmet.name} [${unmet.code}]: ${unmet.reason}`;
}

export const obstacleUnder = (authority: Authority, dossier: Dossier): string | undefined =>
  obstacleIn(evaluate(authority, dossier));

export const queueEvidenceFor = async (reader: Reader, intent: Intent): Promise<Evidence[]> =>
  intent.landing === "fast-forward" ? [] : evidenceOn(reader, intent.repository, [intent.to, intent.from]);

export interface QueueTests {
  /** The checks that the commit which the target moved to did not pass. */
  unpassed: string[];
  excused: string[];
  permits: string[];
}

export function judgeQueueCommit(
  authority: Authority,
  { landing, from, to }: Intent,
  members: Evaluation[],
  evidence: Evidence[],
): QueueTests {
  const tests: QueueTests = { unpassed: [], excused: [], permits: [] };
  if (landing === "fast-forward") return tests;
  for (const facts of queueChecks(authority, { commit: to, base: from, members, evidence }, checksOf(members))) {
    const outcome = judgeEvidence(facts);
    if (outcome.result !== "passed") tests.unpassed.push(facts.name);
    else {
      tests.permits.push(...outcome.evidence.map(({ id }) => id));
      if (outcome.excused) tests.excused.push(facts.name);
    }
  }
  return tests;
}

export const isOverridden = ({ conditions }: Pick<IntendedChange, "conditions">): boolean =>
  conditions.some((condition) => "overridden" in condition);

export const excusedIn = ({ conditions }: Pick<IntendedChange, "conditions">): string[] =>
  conditions.flatMap((condition) => ("excused" in condition ? condition.name : []));
