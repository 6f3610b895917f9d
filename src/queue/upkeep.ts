import { testedCommit } from "../decide/planner/line.ts";
import type { Draft, Entry } from "../journal/entries.ts";
import type { Lineup } from "./lineup.ts";

/** The planner learns from a few dozen runs beyond those that still matter. */
const SPENT_RUNS_KEPT = 32;

/** Puts out the changes that the planner has shown to break a check. */
export function ejectionsOf({ planned, waiting }: Lineup): Draft[] {
  if (!planned) return [];
  return planned.settlement.putOut.flatMap(({ id, runs }): Draft[] => {
    const failed = planned.runs.filter((run) => runs.some((proof) => proof.id === run.id));
    const last = failed.findLast(({ steps }) => steps.at(-1)?.id === id) ?? failed.at(-1);
    const { file, evaluation } = waiting.get(id) ?? {};
    const check = last?.failed.find((name) => evaluation?.checks.includes(name)) ?? last?.failed[0];
    if (!file || !last || !check) return [];
    const failures = last.failures.filter(({ payload }) => payload.check === check);
    const failed_tests = failures.flatMap(({ payload }) => payload.failed_tests ?? []);
    return [
      {
        kind: "ejection",
        ...file.revision,
        check,
        commit: testedCommit(last),
        records: failures.map((run) => run.id),
        failed_tests,
      },
    ];
  });
}

/** Forgets old runs that hold no waiting change and do not test the tip. It waits until there are enough for an entry. */
export function retirementsOf(repository: string, runs: Entry<"run">[], { tip, waiting }: Lineup): Draft[] {
  if (runs.length < 2 * SPENT_RUNS_KEPT) return [];
  const spent = runs.filter(({ onto, steps }) =>
    steps.length ? !steps.some(({ ticket }) => waiting.has(ticket)) : onto !== tip,
  );
  if (spent.length < 2 * SPENT_RUNS_KEPT) return [];
  return [{ kind: "runs_retired", repository, runs: spent.slice(0, -SPENT_RUNS_KEPT).map(({ seq }) => seq) }];
}
