import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

function childrenOf(pid: number): number[] {
  // Small Linux images have no pgrep, and other systems have no /proc.
  const listed =
    process.platform === "linux"
      ? readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")
      : spawnSync("pgrep", ["-P", String(pid)], { encoding: "utf8" }).stdout;
  return (listed.match(/\d+/g) ?? []).map(Number);
}

/**
 * Kills a process and its descendants. A process group for each would be simpler, but a push would then outlive a gate
 * whose own group is killed, and could land after the next gate had concluded that it did not.
 */
export function killTree(pid: number): void {
  const unlessGone = (step: () => void): void => {
    try {
      step();
    } catch {
      // It ended by itself.
    }
  };
  unlessGone(() => {
    process.kill(pid, "SIGSTOP"); // So that it starts no child after we have looked.
    childrenOf(pid).forEach(killTree);
  });
  unlessGone(() => process.kill(pid, "SIGKILL"));
}
