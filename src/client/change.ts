import { type FilePatch, patchesOf } from "../change/patch.ts";
import { shapeOf } from "../change/shape.ts";
import { summarise } from "../change/summary.ts";
import type { Summary } from "../change/summary-schema.ts";
import type { Edit, ObjectSource, Shape } from "../change/types.ts";
import { GateError } from "../errors.ts";
import type { Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import type { Detail } from "../views/detail.ts";
import type { GateClient } from "./client.ts";

type Revision = Subject & { revision: number };
export type Commits = Pick<Subject, "base_commit" | "candidate_commit">;

export interface LoadedChange {
  objects: ObjectSource;
  shape: Shape;
  patches: FilePatch[];
  /** Edits to paths that the candidate leaves as they were. Those commits land too. */
  undone: FilePatch[];
  summary: Summary;
}

/** How a change differs from an earlier revision of it. */
export interface Since {
  revision: number;
  patches: FilePatch[];
  /** Paths that only the earlier revision changed. */
  dropped: string[];
  /** Paths that both change, from different starts. */
  rebased: string[];
}

async function objectsOf(client: GateClient, revision: Revision): Promise<ObjectSource> {
  const [{ openPack }, pack] = await Promise.all([
    import("../packs/open.ts"),
    client.changePack(revision, revision.revision),
  ]);
  return openPack(pack);
}

async function shapeIn(objects: ObjectSource, { base_commit, candidate_commit }: Commits): Promise<Shape> {
  const shape = await shapeOf(objects, base_commit, candidate_commit);
  if (shape.descends) return shape;
  const remedy = "The gate should never have accepted this. Sign nothing, and tell its operator.";
  throw new GateError("not_descendant", `${candidate_commit} is not built on ${base_commit}.`, remedy);
}

/** A revision's change, worked out here from its two commit ids. The gate can withhold it, but cannot misstate it. */
export const loadChange = async (client: GateClient, revision: Revision): Promise<LoadedChange> =>
  changeIn(await objectsOf(client, revision), revision);

export async function changeIn(objects: ObjectSource, commits: Commits): Promise<LoadedChange> {
  const shape = await shapeIn(objects, commits);
  const patches = await patchesOf(objects, shape.files);
  const changed = new Set(shape.files.map(({ path }) => path));
  const undone = await patchesOf(
    objects,
    shape.interim.filter(({ path }) => !changed.has(path)),
  );
  return { objects, shape, patches, undone, summary: summarise(shape, patches) };
}

/** What is new to someone who approved an earlier revision, if `approver` did. */
export async function sinceApproved(
  client: GateClient,
  detail: Detail,
  approver: string,
  now: LoadedChange,
): Promise<Since | undefined> {
  const approval = detail.approvals.findLast(
    ({ signer, payload }) => signer === approver && payload.decision === "approved",
  );
  const approved = approval && detail.revisions.findLast(({ payload }) => sameSubject(payload, approval.payload));
  if (!approved || sameSubject(approved.payload, detail.status)) return undefined;

  const then = await objectsOf(client, { ...approved.payload, revision: approved.revision });
  const earlier = new Map((await shapeIn(then, approved.payload)).files.map((edit) => [edit.path, edit]));
  const edits: Edit[] = [];
  const rebased: string[] = [];
  for (const edit of now.shape.files) {
    const old = earlier.get(edit.path);
    earlier.delete(edit.path);
    if (old && (old.oldBlob !== edit.oldBlob || old.oldMode !== edit.oldMode)) rebased.push(edit.path);
    const step = old ? { ...edit, oldBlob: old.newBlob, oldMode: old.newMode } : edit;
    if (step.oldBlob !== step.newBlob || step.oldMode !== step.newMode) edits.push(step);
  }
  const both: ObjectSource = { read: (oid) => now.objects.read(oid).catch(() => then.read(oid)) };
  return { revision: approved.revision, patches: await patchesOf(both, edits), dropped: [...earlier.keys()], rebased };
}
