import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Orders } from "./workers.ts";

const RESTART_MS = 2000;

export interface Crew {
  /** Resolves once they are stopped, or with an exit code if they could not start. They have then said why. */
  done: Promise<number | undefined>;
  /** They hand back the jobs in hand. */
  stop(): Promise<void>;
}

/**
 * Runs the workers in a process of their own, so that what handles candidates' code and models' output shares no memory
 * with the API or the promoter. Once they have started, they are started again if they die.
 */
export function forkWorkers(orders: Orders): Crew {
  const stopping = new AbortController();
  const env = { ...process.env, GATE_DATABASE: undefined };
  let child: ChildProcess | undefined;
  let hasStarted = false;

  const supervise = async (): Promise<number | undefined> => {
    while (!stopping.signal.aborted) {
      child = fork(new URL("./main.js", import.meta.url), [JSON.stringify(orders)], {
        env,
        execArgv: [],
        stdio: ["ignore", "inherit", "inherit", "ipc"],
      });
      child.once("message", () => {
        hasStarted = true;
      });
      const [code] = await once(child, "exit").catch(() => []);
      if (!hasStarted && !stopping.signal.aborted) return code || 1;
      await sleep(RESTART_MS, undefined, { signal: stopping.signal }).catch(() => {});
    }
    return undefined;
  };
  const done = supervise();

  return {
    done,
    async stop() {
      stopping.abort();
      if (child?.connected) child.disconnect();
      await done;
    },
  };
}
