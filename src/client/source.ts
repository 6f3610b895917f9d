import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import type { Branch, Clone } from "../git/clone.ts";
import { short } from "../text.ts";
import { refsInLane } from "./checkout.ts";
import { branchName, shellWords } from "./wording.ts";

/** A clone, and what its remote holds now. */
export interface Checkout {
  clone: Clone;
  branch: Branch | undefined;
  head: Oid;
  remote: string;
  lane: string;
  tips: Map<string, Oid>;
}

/** The ref in the lane that holds the commit checked out. If none does, the error has the command that makes it so. */
export async function sourceOf(checkout: Checkout, named?: string): Promise<string> {
  const { branch, head, lane, tips } = checkout;
  const likely = named ? [named.startsWith("refs/") ? named : `refs/heads/${named}`] : refsInLane(branch, lane);
  if (likely.some((ref) => !ref.startsWith(lane))) {
    throw new GateError("outside_lane", `${likely[0]} is outside your lane.`, `Name a ref below ${lane}`);
  }
  const holding = [...tips.keys()].filter((ref) => ref.startsWith(lane) && tips.get(ref) === head);
  const exact = likely.find((ref) => holding.includes(ref));
  if (exact) return exact;
  // A checkout whose own name is not in the lane may have been pushed under any name there.
  if (!named && !branch?.ref.startsWith(lane) && holding[0]) {
    if (holding.length === 1) return holding[0];
    throw new GateError(
      "usage",
      `Commit ${short(head)} is at each of ${holding.join(", ")}.`,
      "Say which with --source REF",
    );
  }
  throw await notPushed(checkout, likely.find((ref) => tips.has(ref)) ?? likely[0] ?? lane + short(head));
}

async function notPushed({ clone, branch, head, remote, lane, tips }: Checkout, ref: string): Promise<GateError> {
  const there = tips.get(ref);
  const push = (...options: string[]): string => shellWords("git", "push", ...options, remote, `HEAD:${ref}`);
  const moved = (problem: string, remedy: string): GateError => new GateError("source_moved", problem, remedy);
  if (!there) {
    const remedy = `Push it, then propose again: ${push()}`;
    if (!branch || branch.ref.startsWith(lane))
      return moved(`Commit ${short(head)} is not pushed to ${remote}.`, remedy);
    return new GateError(
      "outside_lane",
      `The branch ${branchName(branch.ref)} is not pushed to your lane, ${lane}`,
      remedy,
    );
  }
  const problem = `${branchName(ref)} is at ${short(there)} on ${remote}, but you have ${short(head)} checked out.`;
  if (await clone.isAncestor(there, head)) return moved(problem, `Push it, then propose again: ${push()}`);
  if (!(await clone.commit(there)) || (await clone.isAncestor(head, there))) {
    return moved(
      problem,
      `Bring in what was pushed, then propose again: ${shellWords("git", "pull", "--rebase", remote, ref)}`,
    );
  }
  return moved(
    problem,
    `To replace what was pushed, run this and propose again: ${push(`--force-with-lease=${ref}:${there}`)}`,
  );
}
