import { GateError } from "../errors.ts";
import type { Branch, Clone } from "../git/clone.ts";
import { some } from "../text.ts";
import type { Status } from "../views/status.ts";
import type { GateClient, ListOptions } from "./client.ts";
import { collect, repositoriesOf } from "./find.ts";
import { branchName } from "./wording.ts";

const RECENTLY_CLOSED = 100;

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
  const listed = async (filter: ListOptions, most?: number): Promise<Status[]> => {
    const { proposals } = await collect((cursor) => client.list({ ...filter, repository, cursor }), most);
    return proposals.filter((status) => repositories.some(({ name }) => name === status.repository));
  };
  const isHead = (status: Status): boolean => status.candidate_commit === head;

  const refs = new Set([
    ...(branch ? [branch.ref] : []),
    ...repositories.flatMap(({ lane }) => (lane ? refsInLane(branch, lane) : [])),
  ]);
  const byRef = await Promise.all([...refs].map((source_ref) => listed({ source_ref })));
  const onBranch = byRef.find((requests) => requests.length > 0) ?? [];
  const open = onBranch.length > 0 ? onBranch.filter(({ closed_at }) => !closed_at) : (await listed({})).filter(isHead);
  if (open.length > 1) {
    const ids = some(open.map(({ request_id }) => request_id));
    throw new GateError("usage", `Several requests are open for this checkout: ${ids}.`, "Name the one that you mean.");
  }
  const found = open[0] ?? onBranch[0] ?? (await listed({ state: "closed" }, RECENTLY_CLOSED)).find(isHead);
  if (found) return found;
  throw new GateError(
    "not_found",
    `There is no request for ${branch ? `the branch ${branchName(branch.ref)}` : `commit ${head}`}.`,
    "Name a request from gate list, or make one with: gate propose",
  );
}
