import type { Member } from "../change/queue-commit.ts";
import type { Step } from "../change/step.ts";
import type { Oid } from "../change/types.ts";
import { buildChain } from "../git/chain.ts";
import type { Mirror } from "../git/mirror.ts";
import type { Draft } from "../journal/entries.ts";
import type { Policy } from "../policy/schema.ts";
import type { Waiting } from "./lineup.ts";

/** The chain for these changes, or the entries that say why some of them cannot be in it. */
export async function chainFor(
  mirror: Mirror,
  policy: Policy,
  tip: Oid,
  changes: Waiting[],
  members: Member[],
): Promise<{ steps: Step[] } | { setbacks: Draft[] }> {
  const { steps, left } = await buildChain(mirror, tip, members, policy.queue.style);
  if (left.length === 0) return { steps };
  const byId = new Map(changes.map((change) => [change.file.id, change]));
  const setbacks = left.map(({ id, reason, paths, with: other }): Draft => {
    const [change, cause] = [byId.get(id) as Waiting, byId.get(other ?? "")];
    if (cause) {
      // The younger of the two waits, whichever came first in this chain.
      const [ahead, behind] = cause.since < change.since ? [cause, change] : [change, cause];
      return { kind: "clash", ...behind.file.revision, with: ahead.ticket, paths };
    }
    const position =
      reason === "empty" ? ({ base: "behind", empty: true } as const) : ({ base: "behind", conflicts: paths } as const);
    return { kind: "sighting", ...change.file.revision, sighting: { ...change.file.dossier.sighting, position } };
  });
  return { setbacks };
}
