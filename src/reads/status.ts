import { buffer } from "node:stream/consumers";
import { blindfold, owesReview } from "../decide/blindness.ts";
import { isUnmet } from "../decide/conditions.ts";
import { type Evaluation, evaluate, needsPerson, outlookOf } from "../decide/evaluate.ts";
import { revisionsOf } from "../decide/revisions.ts";
import type { RequestFile } from "../ledger/board.ts";
import { intendedChange } from "../ledger/history.ts";
import { evidenceOn } from "../queue/runs.ts";
import { subjectOf } from "../records/subject.ts";
import type { Condition, Status } from "../views/status.ts";
import type { Scene, Viewer } from "./viewer.ts";

/** A request's evaluation as this viewer may see it. */
export function seenBy(
  { identity }: Viewer,
  { authority }: Scene,
  file: RequestFile,
): { evaluation: Evaluation; blind: boolean } {
  const evaluation = file.under(authority);
  if (file.history.closing || !owesReview(evaluation, identity)) return { evaluation, blind: false };
  return { evaluation: evaluate(authority, blindfold(file.dossier, identity)), blind: true };
}

type Progress = Pick<Status, "state" | "waiting_on" | "promoted_commit" | "conditions" | "blind">;

function progressOf(viewer: Viewer, scene: Scene, file: RequestFile): Progress {
  const { closing, intent } = file.history;
  const resting = { waiting_on: [], promoted_commit: null };
  if (closing?.kind === "control") return { ...resting, state: "withdrawn", conditions: [] };
  // From its intent on, a change is shown as it was judged then.
  const intended = intent && intendedChange(intent.payload, file.id);
  if (intended && closing) {
    return { ...resting, state: "promoted", promoted_commit: intended.commit, conditions: intended.conditions };
  }
  if (intended) return { ...resting, state: "queued", conditions: intended.conditions };

  const { evaluation, blind } = seenBy(viewer, scene, file);
  const conditions = [...evaluation.conditions, ...scene.holds, ...(evaluation.ready ? scene.troubles : [])];
  return { ...outlookOf(conditions), promoted_commit: null, conditions, blind: blind || undefined };
}

export function statusOf(viewer: Viewer, scene: Scene, file: RequestFile): Status {
  const { proposals, proposal, closing } = file.history;
  const revisions = revisionsOf(proposals);
  return {
    ...subjectOf(proposal.payload),
    title: proposal.payload.title,
    builder: proposal.builder,
    source_ref: proposal.payload.source_ref,
    revision: revisions.length,
    proposed_at: (revisions.at(-1)?.first ?? proposal).at,
    closed_at: closing?.at ?? null,
    ...progressOf(viewer, scene, file),
  };
}

/** There is nothing more to wait for, unless a person or the builder acts. */
export function isAtRest({ state, conditions }: Status): boolean {
  if (state !== "waiting") return state !== "queued";
  return needsPerson(conditions) && !conditions.filter(isUnmet).some(({ code }) => code === "depends_on");
}

const LOG = { name: "log.txt", bytes: 4000, lines: 20 };

async function tailOf({ ledger }: Viewer, digest: string): Promise<string> {
  const start = Math.max(0, ((await ledger.artifacts.sizeOf(digest)) ?? 0) - LOG.bytes);
  const text = (await buffer(ledger.artifacts.read(digest, start))).toString();
  return text
    .trimEnd()
    .split("\n")
    .slice(start > 0 ? 1 : 0)
    .slice(-LOG.lines)
    .join("\n");
}

/** Adds the end of each failed check's log, so that a builder can act on the status alone. */
export async function withLogTails(viewer: Viewer, { dossier }: RequestFile, status: Status): Promise<Status> {
  if (status.state !== "blocked") return status;
  const commits = [status.candidate_commit, ...(dossier.ejection ? [dossier.ejection.commit] : [])];
  const evidence = await evidenceOn(viewer.ledger.journal.reading(), status.repository, commits);
  const withTail = async (condition: Condition): Promise<Condition> => {
    if (condition.status !== "failed") return condition;
    const artifacts = evidence
      .filter(({ id }) => condition.records?.includes(id))
      .flatMap(({ payload }) => payload.artifacts ?? []);
    const log = artifacts.find(({ name }) => name === LOG.name);
    return log ? { ...condition, log_tail: await tailOf(viewer, log.sha256) } : condition;
  };
  return { ...status, conditions: await Promise.all(status.conditions.map(withTail)) };
}
