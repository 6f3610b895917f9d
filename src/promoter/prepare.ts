import { positionsFrom } from "../change/merge-base.ts";
import { recording } from "../change/shape.ts";
import { checkChain, type Step } from "../change/step.ts";
import type { Oid } from "../change/types.ts";
import type { Mirror } from "../git/mirror.ts";
import { packOf } from "../git/pack.ts";
import type { Draft } from "../journal/entries.ts";
import { memberOf } from "../ledger/materialise.ts";
import type { Policy } from "../policy/schema.ts";
import { chainFor } from "../queue/build.ts";
import type { Landing } from "../queue/lineup.ts";
import type { Studied } from "./inspector.ts";

export interface Prepared {
  /** One for each change. The last commit is the new tip. */
  steps: Step[];
  /** Every commit and tree that the decision read. */
  pack: Buffer;
}

/** The promoter derives what it will push from its own mirror, whatever the API built. `studied` matches the landing's changes. */
export async function prepare(
  mirror: Mirror,
  policy: Policy,
  { how, from, changes }: Landing,
  studied: Studied[],
): Promise<Prepared | { setbacks: Draft[] }> {
  const source = recording(mirror.objects);
  const members = changes.map(({ file }, i) => memberOf(policy, file.dossier.proposal, (studied[i] as Studied).change));
  const chain =
    how === "queue"
      ? await chainFor(mirror, policy, from, changes, members)
      : { steps: members.map(({ id, change }) => ({ id, commit: change.candidate, merged: {} })) };
  if ("setbacks" in chain) return chain;
  if (how === "queue") await checkChain(source, from, members, chain.steps, policy.queue.style);
  // The verifier asks this too, so the pack must hold what it reads.
  await positionsFrom(
    source,
    from,
    members.map(({ change }) => change),
  );
  const objects = new Set<Oid>([...source.reads, ...studied.flatMap((change) => change.objects)]);
  return { steps: chain.steps, pack: await packOf(mirror, objects) };
}
