import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { GateError } from "../errors.ts";
import type { Report } from "./main.ts";
import type { RunningPromoter } from "./start.ts";

const RESTART_MS = 500;

/**
 * Runs the promoter as a process of its own, which reads its own key and push credentials, and starts it again if it
 * dies. `settled` rejects if it cannot start at all.
 */
export function forkPromoter(home: string, database: string | undefined): RunningPromoter {
  let stopping = false;
  let dismiss = (): void => {};
  let tell: (report: Report) => void;
  const settled = new Promise<void>((resolve, reject) => {
    tell = (report) =>
      "failure" in report
        ? reject(new GateError(report.failure.code, report.failure.message, report.failure.remedy))
        : resolve();
  });
  settled.catch(() => {});

  const supervise = async (): Promise<void> => {
    while (!stopping) {
      // A database URL may hold a password, so it does not go among the arguments.
      const env = { ...process.env, GATE_DATABASE: database };
      const child = fork(new URL("./main.js", import.meta.url), [home], {
        env,
        execArgv: [],
        stdio: ["ignore", "inherit", "inherit", "ipc"],
      });
      child.on("message", (report: Report) => tell(report));
      dismiss = () => void child.send("stop", () => {});
      await once(child, "exit").catch(() => {});
      if (!stopping) await sleep(RESTART_MS);
    }
  };
  const supervising = supervise();

  return {
    settled,
    async stop() {
      stopping = true;
      dismiss();
      await supervising;
    },
  };
}
