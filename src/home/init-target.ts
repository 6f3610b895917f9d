import { Clone } from "../git/clone.ts";
import { isPath } from "../git/remote.ts";

export const USUAL_TARGET = "refs/heads/main";

/**
 * The branch to protect in a repository on this machine: main, or else its default branch. Of a remote elsewhere
 * nothing is known, since the gate has no credential for it yet.
 */
export async function targetAt(remote: string): Promise<string | undefined> {
  const repository = isPath(remote) ? await Clone.at(remote) : undefined;
  if (!repository) return undefined;
  if (await repository.commit(USUAL_TARGET)) return USUAL_TARGET;
  return (await repository.commit("HEAD")) && (await repository.branch())?.ref;
}
