import { stepsAfter, testedCommit } from "./line.ts";
import type { Survey, Trial } from "./survey.ts";

/**
 * The passed run that lands the most. It waits for a larger one that it would spoil, but only for one that started
 * at about the same time, so that no stream of newer runs can hold it for ever.
 */
export function toLand({ line, trials, running }: Survey): Trial | undefined {
  const latest = new Map(trials.map((trial) => [testedCommit(trial.run), trial]));
  const passed = [...latest.values()].filter(({ run, lands }) => run.outcome === "passed" && lands > 0);
  const [best] = passed.toSorted((a, b) => b.lands - a.lands);
  if (!best) return undefined;
  const horizon = Math.min(...passed.map(({ at }) => at)) + line.parallel;
  const isSpoiled = ({ run }: Trial) => stepsAfter(run, testedCommit(best.run)).length === 0;
  return running.some((trial) => trial.at < horizon && trial.lands > best.lands && isSpoiled(trial)) ? undefined : best;
}
