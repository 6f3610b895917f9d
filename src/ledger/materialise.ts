import type { Member } from "../change/queue-commit.ts";
import type { Change, Oid } from "../change/types.ts";
import type { Proposal } from "../decide/facts.ts";
import { buildChain } from "../git/chain.ts";
import type { Mirror } from "../git/mirror.ts";
import { ofKind } from "../journal/entries.ts";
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

/**
 * This process's mirror, with these commits in it as far as they can still be had. A replica, or a mirror that was
 * deleted, lacks what others fetched or built: candidates are fetched again, and queue commits derived again.
 */
export async function mirrorWith(ledger: Ledger, repository: string, policy: Policy, commits: Oid[]): Promise<Mirror> {
  const mirror = await ledger.mirrors.of(repository);
  const absent = await absentFrom(mirror, commits);
  if (absent.size === 0) return mirror;
  const reader = ledger.journal.reading();
  const open = new Map(
    ofKind((await reader.register(register.open(repository))).values(), "proposal").map((p) => [
      p.payload.request_id,
      p,
    ]),
  );
  await ledger.mirrors.fetch(
    repository,
    policy,
    [...open.values()].map(({ payload }) => payload),
  );

  for (const { onto, steps, style } of ofKind((await reader.register(register.runs(repository))).values(), "run")) {
    if (!steps.some(({ commit }) => absent.has(commit))) continue;
    // What has landed since the run began came with the target.
    const lacking = await absentFrom(
      mirror,
      steps.map(({ commit }) => commit),
    );
    const start = steps.findIndex(({ commit }) => lacking.has(commit));
    const proposals = start < 0 ? [] : steps.slice(start).flatMap(({ request_id }) => open.get(request_id) ?? []);
    const unheld = await absentFrom(
      mirror,
      proposals.map(({ change }) => change.candidate),
    );
    if (unheld.size === 0)
      await buildChain(
        mirror,
        steps[start - 1]?.commit ?? onto,
        proposals.map((p) => memberOf(policy, p, p.change)),
        style,
      );
  }
  return mirror;
}
