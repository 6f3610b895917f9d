import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratch } from "../support/scratch.ts";

const BALLAST = Buffer.alloc(4 * 2 ** 20);

function smallDisk(dir) {
  onTestFinished(() => void execFileSync("umount", ["--lazy", dir]));
  const ballast = join(dir, "ballast");
  return {
    dir,
    kind: "tmpfs",
    fill() {
      try {
        for (;;) appendFileSync(ballast, BALLAST);
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(ballast),
  };
}

/** The gate's processes, and each git that they start, can write to no file. PostgreSQL is spared. */
function limitedFiles(dir) {
  const limit = (bytes) => (pids) => {
    for (const pid of pids) {
      const { error } = spawnSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);
      if (error) throw new Error("To fill a disk, allow mounting a tmpfs or install prlimit (util-linux).");
    }
  };
  return { dir, kind: "file-size limit", fill: limit(0), free: limit("unlimited") };
}

/** A folder that can be made full: a tmpfs of its own, where this account may mount one. */
export function fillableDisk() {
  const dir = scratch();
  const { status } = spawnSync("mount", ["-t", "tmpfs", "-o", "size=192m,mode=1777", "tmpfs", dir]);
  return status === 0 ? smallDisk(dir) : limitedFiles(dir);
}
