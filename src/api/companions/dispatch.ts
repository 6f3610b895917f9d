import { setTimeout as sleep } from "node:timers/promises";
import type { Starter } from "../../dispatch/starter.ts";
import type { Policy } from "../../policy/schema.ts";
import type { Companion } from "../companion.ts";

/** A rest after a failure may end with nothing arriving in the journal. */
const LOOK_MS = 1000;
const PAUSE_MS = 50;

const dispatches = ({ checks }: Policy): boolean => Object.values(checks).some(({ dispatch }) => dispatch);

/** Starts a workflow for each job of a check that has `dispatch`. */
export const workflowDispatcher: Companion = async ({ ledger, dispatcher, draining }) => {
  const { journal, configs } = ledger;
  const starters = new WeakMap<Policy, Starter>();
  while (!draining.aborted) {
    const [{ count }, config] = [journal.pulse, configs.last];
    const step = async ([repository, policy]: [string, Policy]): Promise<void> => {
      const { Starter } = await import("../../dispatch/starter.ts");
      const starter = starters.get(policy) ?? new Starter(ledger, dispatcher, repository, policy, draining);
      starters.set(policy, starter);
      await starter.step(config);
    };
    const due = [...config.policies].filter(([, policy]) => dispatches(policy));
    await Promise.all(due.map(step));
    // Workflows take seconds to start, so a busy journal need not be looked at on every beat.
    await sleep(PAUSE_MS);
    await journal.pulse.after(count, LOOK_MS, draining);
  }
};
