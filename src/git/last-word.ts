import { existsSync } from "node:fs";
import { chmod, mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { type Mirror, replaceFile, STAGING } from "./mirror.ts";
import { type GitOptions, type GitResult, resultOf } from "./run.ts";

/** Permission to push, which can run out. */
export interface Right {
  isHeld(): boolean;
  /** Aborted when it runs out. */
  signal: AbortSignal;
}

const HOOKS = join(STAGING, "hooks");
const PRE_PUSH = "#!/bin/sh\necho >&3 && read -r answer <&3\n";

async function hooksOf({ git }: Mirror): Promise<string> {
  const hook = join(HOOKS, "pre-push");
  if (!existsSync(join(git.dir, hook))) {
    await mkdir(join(git.dir, HOOKS), { recursive: true });
    await replaceFile(git.dir, hook, PRE_PUSH);
  }
  await chmod(join(git.dir, hook), 0o700);
  return join(git.dir, HOOKS);
}

/**
 * Runs a `git push` that asks this process once more when it has reached the remote and is about to send. So a git
 * whose process has paused, died or lost its right meanwhile sends nothing.
 */
export async function pushWhileHeld(
  mirror: Mirror,
  right: Right,
  args: string[],
  options: GitOptions,
): Promise<GitResult> {
  const config = { ...options.config, "core.hooksPath": await hooksOf(mirror) };
  if (!right.isHeld()) throw right.signal.reason;
  const child = mirror.git.start(args, { ...options, config, channel: true });
  child.stdin.end();
  const result = resultOf(child, { ...options, signal: right.signal });
  const channel = child.stdio[3] as Duplex;
  channel.on("error", () => {}).once("data", () => (right.isHeld() ? channel.write("\n") : channel.destroy()));
  // Whatever git has started holds the other end too, and may outlive it.
  child.once("exit", () => channel.destroy());
  return result;
}
