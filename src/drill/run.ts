import { startGate } from "../cli/demo/stage.ts";
import { messageOf } from "../errors.ts";
import { withScratch } from "../sandbox/scratch.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { Canary } from "./canary.ts";
import { type Exercise, type Expectation, Ground } from "./exercise.ts";
import { FAILURES } from "./failures.ts";
import { TRESPASSES } from "./trespasses.ts";

export interface Result extends Expectation {
  observed: string;
  passed: boolean;
}

/** An exercise that cannot be finished has shown nothing, so it differs in every line. */
async function resultsOf(exercise: Exercise, ground: Ground): Promise<Result[]> {
  const seen = await exercise
    .run(ground)
    .catch((error) => exercise.expectations.map(() => `unfinished: ${messageOf(error)}`));
  await ground.clear();
  return exercise.expectations.map((expectation, index) => {
    const observed = seen[index] ?? "nothing";
    return { ...expectation, observed, passed: observed === expectation.expected };
  });
}

/** Runs every exercise against a gate of its own. However it ends, that gate is stopped and its folder removed. */
export function runDrill(sandbox: Sandbox, signal: AbortSignal): Promise<Result[]> {
  return withScratch(async (dir) => {
    const canary = await Canary.create(dir);
    const gate = startGate(canary.stage);
    const results: Result[] = [];
    try {
      await gate.ready;
      for (const exercise of [...FAILURES, ...TRESPASSES]) {
        await canary.withdrawAll();
        results.push(...(await resultsOf(exercise, new Ground(canary, sandbox, signal))));
        signal.throwIfAborted();
      }
      return results;
    } finally {
      await gate.stop();
    }
  });
}
