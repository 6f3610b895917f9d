import { chmodSync, closeSync, mkdirSync, openSync, watch, writeSync } from "node:fs";
import { join } from "node:path";

/** Tells other processes that the journal has grown. A ring may be lost, so they poll as well. */
export interface Bell {
  ring(): void;
  close(): Promise<void>;
}

/** For processes on one machine: each writes a file of its own in a folder that all of them watch. */
export function fileBell(dir: string, isShared: boolean, name: string, onRing: () => void): Bell {
  if (mkdirSync(dir, { recursive: true }) && isShared) chmodSync(dir, 0o2770);
  const file = openSync(join(dir, name), "w");
  const watcher = watch(dir, { persistent: false }, (_, changed) => changed !== name && onRing());
  watcher.on("error", () => {});
  return {
    ring() {
      try {
        writeSync(file, "!", 0);
      } catch {
        // The entry is durable already, so a full disk must not turn its reply into an error.
      }
    },
    async close() {
      watcher.close();
      closeSync(file);
    },
  };
}
