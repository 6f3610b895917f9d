import { reportError } from "../output.ts";
import type { Stoppable } from "./enabled.ts";
import { startWorkers } from "./workers.ts";

/** The workers as a child of `gate serve`. They live as long as the channel to their parent does. */

// A terminal's interrupt reaches the whole process group. The parent decides when to stop.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
const dismissed = new Promise((resolve) =>
  process.connected ? process.once("disconnect", resolve) : resolve(undefined),
);

const workers: Stoppable[] = [];
try {
  await startWorkers(JSON.parse(process.argv[2] as string), workers);
  if (process.connected) process.send?.("started");
  await dismissed;
} catch (error) {
  reportError(error, {});
}
await Promise.all(workers.map((worker) => worker.stop()));
process.exit();
