import { rejectionsOf } from "../decide/approvals.ts";
import { objectionsTo, stands } from "../decide/objections.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { RequestKey } from "../ledger/history.ts";
import { evidenceOn } from "../queue/runs.ts";
import type { Detail } from "../views/detail.ts";
import { seenBy, statusOf, withLogTails } from "./status.ts";
import { type Viewer, viewRequest } from "./viewer.ts";

const DENIALS_SHOWN = 100;

export const shown = <P>({ id, signer, at, payload }: { id: string; signer: string; at: string; payload: P }) => ({
  id,
  signer,
  at,
  payload,
});

export async function detailOf(viewer: Viewer, key: RequestKey): Promise<Detail> {
  const { journal } = viewer.ledger;
  const { scene, file } = await viewRequest(viewer, key);
  const { evaluation, blind } = seenBy(viewer, scene, file);
  const { dossier } = evaluation;
  const { proposals, closing } = file.history;
  const isOwn = ({ payload }: { payload: RequestKey }): boolean => payload.request_id === key.request_id;
  const receipt = closing?.kind === "receipt" ? closing : undefined;
  const commits = [
    ...proposals.map(({ payload }) => payload.candidate_commit),
    dossier.ejection?.commit ?? [],
    receipt?.payload.to ?? [],
  ].flat();
  const denials = ofKind(await journal.latest(topic.denials(key), DENIALS_SHOWN), "denial").reverse();
  return {
    status: await withLogTails(viewer, file, statusOf(viewer, scene, file)),
    revisions: revisionsOf(proposals).map(({ first, latest }, i) => ({
      ...shown(latest),
      at: first.at,
      revision: i + 1,
    })),
    task: dossier.task ? shown(dossier.task) : null,
    verdicts: dossier.verdicts.filter(isOwn).map(shown),
    evidence: (await evidenceOn(journal.reading(), key.repository, commits)).map(shown),
    approvals: dossier.approvals.filter(isOwn).map(shown),
    waivers: dossier.waivers.map(shown),
    overrides: dossier.overrides.map(shown),
    controls: [...dossier.retries, ...(closing?.kind === "control" ? [closing] : [])].map(shown),
    objections: objectionsTo(evaluation)
      .filter(stands)
      .map(({ verdict: { id, signer, payload }, findings }) => ({
        id,
        signer,
        request_id: payload.request_id,
        findings,
      })),
    rejections: rejectionsOf(evaluation)
      .filter(stands)
      .map(({ rejection }) => shown(rejection)),
    denials: denials
      .filter(({ record_kind }) => !blind || record_kind !== "verdict")
      .map(({ at, identity, code, reason }) => ({ at, identity, code, reason })),
    promotion: receipt
      ? { at: receipt.at, receipt: receipt.id, from: receipt.payload.from, to: receipt.payload.to }
      : null,
  };
}
