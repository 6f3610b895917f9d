import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import type { Clone } from "../git/clone.ts";
import { fetchObjects, tipsOn } from "../git/clone-remotes.ts";
import { commitStaged, pushHead, revertOnBranch } from "../git/revert.ts";
import { some } from "../text.ts";
import type { Status } from "../views/status.ts";
import type { GateClient } from "./client.ts";
import { findRepository } from "./find.ts";
import { laneOf, propose, remoteFor } from "./propose.ts";
import { shellWords } from "./wording.ts";

export interface RevertChoices {
  reason?: string;
  task_id?: string;
}

const TITLE_LENGTH = 180;

const nothingLeft = ({ request_id }: Status): GateError =>
  new GateError(
    "empty_change",
    `Nothing of ${request_id} is left to undo.`,
    "To go back to your work, run: git switch -",
  );

async function tipHolding(clone: Clone, remote: string, target: string, landed: Oid): Promise<Oid> {
  const tip = (await tipsOn(clone, remote, [target])).get(target);
  if (tip && !(await clone.commit(tip))) await fetchObjects(clone, remote, target);
  if (tip && (await clone.isAncestor(landed, tip))) return tip;
  const remedy = "Check that this is a full clone of the right repository, and that the target has not been rewound.";
  throw new GateError("not_found", `${target} on ${remote} does not hold ${landed}.`, remedy);
}

async function assertClean(clone: Clone, remedy: string): Promise<void> {
  const modified = await clone.modified();
  if (modified.length > 0) throw new GateError("bad_input", `These edits are not committed: ${some(modified)}`, remedy);
}

/**
 * Undoes a promoted request on a new branch of the clone, and proposes that like any change. After a conflict or a
 * failed push, calling it again on that branch carries on.
 */
export async function revert(
  client: GateClient,
  clone: Clone,
  original: Status,
  choices: RevertChoices = {},
): Promise<Status> {
  const { request_id: id, promoted_commit: after, base_commit, candidate_commit, target_ref, state } = original;
  if (!after) {
    const remedy =
      state === "withdrawn" ? "There is nothing to undo." : `To keep it from landing, run: gate withdraw ${id}`;
    throw new GateError("not_promoted", `${id} is ${state}, and has not landed.`, remedy);
  }
  const me = await client.me();
  const repository = await findRepository(me, original.repository);
  // An id may have dots where a ref may not.
  const branch = `revert-${id.replaceAll(".", "-")}`;
  const [source_ref, current] = [laneOf(me, repository) + branch, await clone.branch()];
  const remote = await remoteFor(clone, current, repository);
  const onto = await tipHolding(clone, remote, target_ref, after);
  const title = `Revert "${[...original.title.replace(/\s+/g, " ")].slice(0, TITLE_LENGTH).join("")}"`;
  const description = [`This undoes ${id}, which landed as ${after}.`, choices.reason].filter(Boolean).join("\n\n");
  const again = `then run again: ${shellWords("gate", "revert", id)}`;

  if (current?.ref === `refs/heads/${branch}`) await assertClean(clone, `Commit them, ${again}`);
  else {
    await assertClean(clone, `Commit or stash them, ${again}`);
    if (await clone.commit(`refs/heads/${branch}`))
      throw new GateError("bad_input", `The branch ${branch} exists.`, `Switch to it or delete it, ${again}`);
    const before = after === candidate_commit ? base_commit : `${after}^1`;
    const message = `${title}\n\n${description}\n`;
    const conflicts = await revertOnBranch(clone, { branch, onto, before, after, message });
    if (conflicts.length > 0) {
      const problem = `Undoing ${id} conflicts with later changes in ${some(conflicts, 10)}. You are on ${branch}.`;
      throw new GateError("bad_input", problem, `Resolve and commit them, ${again}`);
    }
    if ((await clone.modified()).length > 0) await commitStaged(clone, message);
  }
  if (await clone.isAncestor(await clone.head(), onto)) throw nothingLeft(original);
  await pushHead(clone, remote, source_ref);
  const { task_id } = choices;
  return propose(client, clone, { repository: repository.name, source_ref, title, description, task_id, reverts: id });
}
