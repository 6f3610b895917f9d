import { GateError } from "../errors.ts";
import type { Branch, Clone } from "../git/clone.ts";
import { some } from "../text.ts";
import type { Status } from "../views/status.ts";
import type { GateClient } from "./client.ts";
import { collect, repositoriesOf } from "./find.ts";
import { branchName } from "./wording.ts";

/** The refs in a lane that a local branch may have been pushed to, the likeliest first. */
export function refsInLane(branch: Branch | undefined, lane: string): string[] {
  if (!branch) return [];
  if (branch.ref.startsWith(lane)) return [branch.ref];
  const followed = branch.upstream?.ref;
  return [lane + branchName(branch.ref), ...(followed?.startsWith(lane) ? [followed] : [])];
}

/** The request that a clone has checked out, by its branch or else its commit. An open one comes before a closed one. */
export async function requestInClone(client: GateClient, clone: Clone, repository?: string): Promise<Status> {
  const [me, branch, head] = await Promise.all([client.me(), clone.branch(), clone.head()]);
  const repositories = await repositoriesOf(
    clone,
    me.repositories.filter(({ name }) => !repository || name === repository),
  );
  const refs = [branch?.ref, ...repositories.flatMap(({ lane }) => (lane ? refsInLane(branch, lane) : []))];
  const ours = (status: Status): boolean => repositories.some(({ name }) => name === status.repository);

  const open = (await collect((cursor) => client.list({ repository, cursor }))).proposals.filter(ours);
  const onBranch = refs.map((ref) => open.filter(({ source_ref }) => source_ref === ref)).find((all) => all.length > 0);
  const found = onBranch ?? open.filter(({ candidate_commit }) => candidate_commit === head);
  if (found.length > 1) {
    const ids = some(found.map(({ request_id }) => request_id));
    throw new GateError("usage", `Several requests are open for this checkout: ${ids}.`, "Name the one that you mean.");
  }
  if (found[0]) return found[0];

  const { proposals } = await client.list({ repository, state: "closed" });
  const closed = proposals.find((status) => ours(status) && refs.includes(status.source_ref));
  if (closed) return closed;
  throw new GateError(
    "not_found",
    `No request is open for ${branch ? `the branch ${branchName(branch.ref)}` : `commit ${head}`}.`,
    "Name a request from gate list, or make one with: gate propose",
  );
}
