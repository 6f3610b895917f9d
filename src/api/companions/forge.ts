import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "../../jobs/dispatcher.ts";
import type { Policy } from "../../policy/schema.ts";
import type { Station } from "../../relay/station.ts";
import type { Companion } from "../companion.ts";

const LOOK_MS = 250;

/** A gate with no forge loads none of this. */
async function staff(station: Station, dispatcher: Dispatcher): Promise<void> {
  const [{ Watch }, { Publisher }, { Starter }] = await Promise.all([
    import("../../relay/watch.ts"),
    import("../../publisher/publisher.ts"),
    import("../../dispatch/starter.ts"),
  ]);
  const watch = new Watch(station);
  await Promise.all([watch.run(), new Publisher(station, watch).run(), new Starter(station, dispatcher).run()]);
}

/** Relays, publishes and starts workflows for each repository that has a forge, while this replica leads. */
export const forgeKeeper: Companion = async ({ ledger, dispatcher, draining }) => {
  const running = new Map<string, { policy: Policy; ending: AbortController; done: Promise<void> }>();
  let lastTerm = ledger.leadership.term;
  for (;;) {
    const term = draining.aborted ? undefined : ledger.leadership.term;
    const { policies } = ledger.configs.last;
    const outdated = [...running].filter(
      ([repository, { policy }]) => term !== lastTerm || policies.get(repository) !== policy,
    );
    for (const [, { ending }] of outdated) ending.abort();
    for (const [repository, { done }] of outdated) {
      await done;
      running.delete(repository);
    }
    if (draining.aborted && running.size === 0) return;
    lastTerm = term;
    for (const [repository, policy] of policies) {
      if (!term || !policy.forge || running.has(repository)) continue;
      const ending = new AbortController();
      const signal = AbortSignal.any([ending.signal, term.signal]);
      running.set(repository, { policy, ending, done: staff({ ledger, repository, policy, signal }, dispatcher) });
    }
    await sleep(LOOK_MS, undefined, { signal: draining }).catch(() => {});
  }
};
