import type { Member } from "../change/queue-commit.ts";
import type { Change, Oid } from "../change/types.ts";
import type { Proposal } from "../decide/facts.ts";
import { buildChain } from "../git/chain.ts";
import type { Mirror } from "../git/mirror.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { register } from "../journal/filing.ts";
import type { Policy } from "../policy/schema.ts";
import type { Ledger } from "./ledger.ts";
import { sensitivePathsOf } from "./sight.ts";

export function memberOf(policy: Policy, { payload, builder }: Proposal, change: Change): Member {
  const { request_id: id, title, iat: time } = payload;
  return { id, title, builder, time, change, guarded: sensitivePathsOf(policy, change) };
}

export async function absentFrom({ objects }: Mirror, commits: Oid[]): Promise<Set<Oid>> {
  const found = await Promise.all(commits.map((commit) => objects.info(commit)));
  return new Set(commits.filter((_, i) => !found[i]));
}

/** Derives the commits of a run that the mirror lacks. Those that have landed since it began came with the target. */
async function rebuild(
  mirror: Mirror,
  policy: Policy,
  { onto, steps, style }: Entry<"run">,
  open: Proposal[],
): Promise<void> {
  const lacking = await absentFrom(
    mirror,
    steps.map(({ commit }) => commit),
  );
  const start = steps.findIndex(({ commit }) => lacking.has(commit));
  if (start < 0) return;
  const byRequest = new Map(open.map((proposal) => [proposal.payload.request_id, proposal]));
  const proposals = steps.slice(start).flatMap(({ request_id }) => byRequest.get(request_id) ?? []);
  const candidates = proposals.map(({ change }) => change.candidate);
  if ((await absentFrom(mirror, candidates)).size > 0) return;
  const members = proposals.map((proposal) => memberOf(policy, proposal, proposal.change));
  await buildChain(mirror, steps[start - 1]?.commit ?? onto, members, style);
}

/**
 * This process's mirror, with these commits in it as far as they can still be had. A replica, or a mirror that was
 * deleted, lacks what others fetched or built: candidates are fetched again, and queue commits derived again.
 */
export async function mirrorWith(ledger: Ledger, repository: string, policy: Policy, commits: Oid[]): Promise<Mirror> {
  const mirror = await ledger.mirrors.of(repository);
  const absent = await absentFrom(mirror, commits);
  if (absent.size === 0) return mirror;
  const reader = ledger.journal.reading();
  const open = ofKind((await reader.register(register.open(repository))).values(), "proposal");
  const sources = open.map(({ payload }) => payload);
  await ledger.mirrors.fetch(repository, policy, sources);
  for (const run of ofKind((await reader.register(register.runs(repository))).values(), "run")) {
    if (run.steps.some(({ commit }) => absent.has(commit))) await rebuild(mirror, policy, run, open);
  }
  return mirror;
}
