import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { Clone } from "./clone.ts";
import { gitFailed } from "./run.ts";

/** The only git that changes a user's clone. It runs under their own name, hooks and credentials. */

export interface Reversal {
  branch: string;
  /** Where the branch starts. */
  onto: Oid;
  /** The target before and after the change. */
  before: string;
  after: Oid;
  message: string;
}

/**
 * Checks out a new branch, with one commit that undoes the change. Where that conflicts, it returns the paths, and
 * leaves the clone as `git revert` would.
 */
export async function revertOnBranch(
  clone: Clone,
  { branch, onto, before, after, message }: Reversal,
): Promise<string[]> {
  // However many commits and merges the change had, it is undone as one.
  const [whole = ""] = await clone.lines(["commit-tree", "--no-gpg-sign", "-p", before, `${after}^{tree}`], {
    input: message,
  });
  await clone.run(["switch", "--quiet", "--no-track", "--create", branch, onto]);
  const { code, stderr } = await clone.run(["revert", "--no-commit", whole], { mayFail: true });
  if (code === 0) return [];
  const { stdout } = await clone.run(["diff", "-z", "--name-only", "--diff-filter=U"]);
  if (stdout.length === 0) throw gitFailed("revert", stderr);
  return stdout.toString().split("\0").slice(0, -1);
}

export async function commitStaged(clone: Clone, message: string): Promise<void> {
  await clone.run(["commit", "--quiet", "--cleanup=whitespace", "--file=-"], { input: message });
}

export async function pushHead(clone: Clone, remote: string, ref: string): Promise<void> {
  const args = ["push", "--quiet", "--", remote, `HEAD:${ref}`];
  const { code, stderr } = await clone.run(args, { mayFail: true, timeoutSeconds: LIMITS.remoteGitSeconds });
  if (code === 0) return;
  const problem = `The commit is made, but cannot be pushed to ${ref}:\n${stderr.trim()}`;
  throw new GateError("remote_unavailable", problem, "Once this clone can push there, run the same command again.");
}
