import { GateError } from "../errors.ts";
import { plural, some } from "../text.ts";
import { treeDiffer } from "./diff-trees.ts";
import { Chain, type LeftOut, type Step } from "./merge-chain.ts";
import { readCommit } from "./objects.ts";
import type { Member, Style } from "./queue-commit.ts";
import type { Edit, ObjectSource, Oid } from "./types.ts";

export type { LeftOut, Step };

const notVerified = (fault: string): GateError =>
  new GateError(
    "not_verified",
    `The queue's commits do not follow from their changes: ${fault}.`,
    "Do not trust these commits. Find out who could have altered the mirror or the export.",
  );

const quoted = (paths: string[]): string => some(paths.map((path) => JSON.stringify(path)));

function faultOf(left: LeftOut): string {
  if (left.reason === "shared_history") return `${left.id} shares commits with ${left.with}`;
  return left.reason === "empty" ? `${left.id} changes nothing` : `${left.id} conflicts at ${quoted(left.paths)}`;
}

/** Adds the member to the chain, and returns the edits that its step is then known to make. */
function checkStep(chain: Chain, member: Member, { id, commit, merged }: Step): Edit[] {
  if (id !== member.id) throw notVerified(`the step for ${member.id} names ${id}`);
  const claimed = new Map(Object.entries(merged));
  const mergedText = (_: unknown, path: string): Oid => {
    const blob = claimed.get(path) ?? "";
    if (!/^[0-9a-f]{40}$/.test(blob)) throw notVerified(`${id} names no merged text for ${quoted([path])}`);
    claimed.delete(path);
    return blob;
  };
  const added = chain.add(member, mergedText, () => {});
  if ("reason" in added) throw notVerified(faultOf(added));
  if (claimed.size > 0) throw notVerified(`${id} needs no merged text for ${quoted([...claimed.keys()])}`);
  if (added.step.commit !== commit) throw notVerified(`the commit for ${id} is ${commit}, not ${added.step.commit}`);
  return added.edits;
}

/** A second opinion that shares no code with the writing of trees: read both ends, and compare them. */
async function checkNetChange(source: ObjectSource, onto: Oid, tip: Oid, edits: Edit[]): Promise<void> {
  const due = new Map<string, Edit>();
  for (const edit of edits) {
    const { oldMode, oldBlob } = due.get(edit.path) ?? edit;
    if (oldMode === edit.newMode && oldBlob === edit.newBlob) due.delete(edit.path);
    else due.set(edit.path, { ...edit, oldMode, oldBlob });
  }
  const [before, after] = await Promise.all([readCommit(source, onto), readCommit(source, tip)]);
  // Each member is within the limit on files. Together they need not be.
  for (const { path, newMode, newBlob } of await treeDiffer(source, Infinity)([before.tree], after.tree)) {
    const edit = due.get(path);
    if (edit?.newMode !== newMode || edit.newBlob !== newBlob) {
      throw notVerified(`${tip} alters ${quoted([path])} as no change does`);
    }
    due.delete(path);
  }
  if (due.size > 0) throw notVerified(`${tip} lacks the change to ${quoted([...due.keys()])}`);
}

/**
 * Asserts that `steps` are the queue commits of exactly these members, in this order, on `onto`. Only the blobs in
 * `merged` are taken on trust. That each base is `tip` or `behind` for `onto` is for the caller to establish.
 *
 * Each commit's id is derived afresh, which pins every byte of it and of its trees. So only the two ends of the chain
 * are read, along the members' paths, and a change pack need not hold the trees in between.
 */
export async function checkChain(
  source: ObjectSource,
  onto: Oid,
  members: Member[],
  steps: Step[],
  style: Style,
): Promise<void> {
  if (steps.length !== members.length) {
    throw notVerified(`${plural(steps.length, "commit")} for ${plural(members.length, "change")}`);
  }
  const chain = await Chain.open(source, onto, members, style);
  const edits = steps.flatMap((step, i) => checkStep(chain, members[i] as Member, step));
  await checkNetChange(source, onto, steps.at(-1)?.commit ?? onto, edits);
}
