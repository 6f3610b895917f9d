import { blobsOf } from "../change/patch.ts";
import type { Change, Oid } from "../change/types.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { GateError } from "../errors.ts";
import { readChange } from "../git/changes.ts";
import type { Mirror } from "../git/mirror.ts";
import { packOf } from "../git/pack.ts";
import type { RequestKey } from "../ledger/history.ts";
import { absentFrom, mirrorWith } from "../ledger/materialise.ts";
import { inMiB, LIMITS } from "../limits.ts";
import { type Viewer, viewRequest } from "./viewer.ts";

/** A revision's change, with the commits and trees that it was read from. The latest revision, by default. */
export async function changeOf(
  viewer: Viewer,
  key: RequestKey,
  revision?: number,
): Promise<{ mirror: Mirror; change: Change; objects: Oid[] }> {
  const { scene, file } = await viewRequest(viewer, key);
  const payload = revisionsOf(file.history.proposals).at(revision ? revision - 1 : -1)?.latest.payload;
  const remedy = `To see its revisions, run: gate show ${key.request_id}`;
  if (!payload) throw new GateError("not_found", `${key.request_id} has no revision ${revision}.`, remedy);
  const { base_commit, candidate_commit } = payload;
  const mirror = await mirrorWith(viewer.ledger, key.repository, scene.authority.policy, [candidate_commit]);
  if ((await absentFrom(mirror, [candidate_commit])).size > 0) {
    throw new GateError("not_found", `The gate no longer holds ${candidate_commit}.`, remedy);
  }
  return { mirror, ...(await readChange(mirror, base_commit, candidate_commit)) };
}

/** The objects from which a client computes a revision's diff for itself. */
export async function changePackOf(viewer: Viewer, key: RequestKey, revision?: number): Promise<Buffer> {
  const { mirror, change, objects } = await changeOf(viewer, key, revision);
  const blobs = blobsOf([...change.files, ...change.interim]);
  const sizes = await Promise.all(blobs.map((blob) => mirror.objects.info(blob)));
  if (sizes.reduce((sum, info) => sum + (info?.size ?? 0), 0) > LIMITS.diffBytes) {
    const message = `The files of ${key.request_id} come to more than the ${inMiB(LIMITS.diffBytes)} that can be shown.`;
    throw new GateError("too_large", message, "Split the change, or keep large files outside git.");
  }
  return packOf(mirror, new Set([...objects, ...blobs]));
}
