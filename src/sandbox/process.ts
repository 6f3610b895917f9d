import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { BoundedOutput } from "./output.ts";
import { openPipes } from "./pipes.ts";
import type { Command, Finished } from "./types.ts";

/**
 * Descriptor 3 is a pipe from the worker that is never written. It closes when the worker dies, even of SIGKILL,
 * and the watcher then kills the process group.
 */
const WATCHED = '(read -r _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Without a sandbox, a process can leave the group and keep the output open for ever. */
const DRAIN_MS = 2000;

/** How an ended process ended, as a shell would say it. */
export const exitCodeOf = ({ exitCode, signalCode }: ChildProcess): number =>
  exitCode ?? 128 + constants.signals[signalCode ?? "SIGKILL"];

/** Runs a command as a process group of its own, which ends with the command, its time, its signal or the worker. */
export async function runGroup(command: Command): Promise<Finished> {
  const { argv, cwd, env = {}, stdin = "", mergeOutput, timeoutSeconds, deadline, signal } = command;
  signal?.throwIfAborted();
  const pipes = await openPipes(stdin);
  const [stdout, stderr] = [new BoundedOutput(), new BoundedOutput()];
  const drained = Promise.all([stdout.readAll(pipes.stdout), stderr.readAll(pipes.stderr)]);
  const args = ["-c", mergeOutput ? `${WATCHED} 2>&1` : WATCHED, "sh", ...argv];
  let child: ChildProcess;
  try {
    child = spawn("/bin/sh", args, { cwd, env, detached: true, stdio: [...pipes.theirs, "pipe"] });
  } finally {
    for (const descriptor of pipes.theirs) closeSync(descriptor);
  }
  await once(child, "spawn");

  function killGroup(): void {
    try {
      process.kill(-Number(child.pid), "SIGKILL");
    } catch {
      // Every member has ended already.
    }
  }
  let timedOut = false;
  function expire(): void {
    timedOut = true;
    killGroup();
  }
  const limit = setTimeout(expire, Math.min(timeoutSeconds * 1000, LONGEST_TIMER_MS));
  deadline?.addEventListener("abort", expire);
  if (deadline?.aborted) expire();
  signal?.addEventListener("abort", killGroup);
  if (signal?.aborted) killGroup();

  await once(child, "exit");
  clearTimeout(limit);
  deadline?.removeEventListener("abort", expire);
  signal?.removeEventListener("abort", killGroup);
  killGroup();
  child.stdio[3]?.destroy();
  const drain = setTimeout(() => {
    for (const stream of [pipes.stdout, pipes.stderr]) stream.destroy();
  }, DRAIN_MS);
  await drained;
  clearTimeout(drain);
  signal?.throwIfAborted();

  return {
    exitCode: exitCodeOf(child),
    timedOut,
    stdout: stdout.toBuffer(),
    stderr: stderr.toBuffer(),
    truncated: stdout.truncated || stderr.truncated,
  };
}
