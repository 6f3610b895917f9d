import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { killTree } from "./process-tree.ts";

const OUTPUT_BYTES = 512 * 1024 * 1024;
const COMPLAINT_CHARACTERS = 16 * 1024;

export type GitProcess = ChildProcessWithoutNullStreams;

export interface GitOptions {
  input?: string | Buffer;
  /** Settings travel in the environment, where other users cannot read a secret among them. */
  config?: Record<string, string>;
  env?: Record<string, string>;
  timeoutSeconds?: number;
  /** More output than this ends git with `too_large`. */
  maxBytes?: number;
  signal?: AbortSignal;
  /** Open descriptor 3, for a hook to talk to this process. */
  channel?: boolean;
  /** Return a non-zero exit instead of throwing. */
  mayFail?: boolean;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Git on one bare repository of our own, cut off from the user's and the system's settings. */
export class Git {
  readonly dir: string;
  readonly #running = new Set<GitProcess>();

  constructor(dir: string) {
    this.dir = dir;
  }

  start(args: string[], { config = {}, env = {}, channel }: GitOptions = {}): GitProcess {
    const settings = Object.entries(config).flatMap(([key, value], i) => [
      [`GIT_CONFIG_KEY_${i}`, key],
      [`GIT_CONFIG_VALUE_${i}`, value],
    ]);
    const child = spawn("git", args, {
      stdio: Array<"pipe">(channel ? 4 : 3).fill("pipe"),
      env: {
        PATH: process.env.PATH,
        LC_ALL: "C",
        GIT_DIR: this.dir,
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_ATTR_NOSYSTEM: "1",
        GIT_NO_REPLACE_OBJECTS: "1",
        GIT_GRAFT_FILE: "/dev/null",
        GIT_TERMINAL_PROMPT: "0",
        GIT_CONFIG_COUNT: String(Object.keys(config).length),
        ...Object.fromEntries(settings),
        ...env,
      },
    });
    child.stdin.on("error", () => {}); // The exit code reports an early exit.
    this.#running.add(child);
    return child.on("close", () => this.#running.delete(child));
  }

  stopAll(): void {
    this.#running.forEach(stop);
  }

  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const child = this.start(args, options);
    child.stdin.end(options.input);
    return resultOf(child, options);
  }
}

/** Ends git and whatever it started. Closing our ends of the pipes means that no survivor can keep us waiting. */
export function stop(child: GitProcess): void {
  if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) killTree(child.pid);
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
}

/** Lets Node exit while a long-lived git is still there. That git ends when its input closes. */
export function unref(child: GitProcess): void {
  child.unref();
  for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Socket).unref();
}

/** Collects the end of what git says on stderr, which is where the cause of a failure is. */
export function complaintsOf(child: GitProcess): () => string {
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    said = (said + text).slice(-COMPLAINT_CHARACTERS);
  });
  return () => said;
}

export const cannotStart = (cause: Error): GateError =>
  new GateError("git_failed", `git could not start: ${cause.message}`, "Install git 2.39 or later.", { cause });

export const gitFailed = (command: string, why: string): GateError =>
  new GateError("git_failed", `git ${command} failed: ${why.trim()}`, "Try again.");

/** Waits for a started git, within the limits on time and output. */
export function resultOf(child: GitProcess, options: GitOptions = {}): Promise<GitResult> {
  const { timeoutSeconds = LIMITS.localGitSeconds, maxBytes = OUTPUT_BYTES, mayFail, signal } = options;
  const command = child.spawnargs[1] ?? "";
  const complaints = complaintsOf(child);
  const stdout: Buffer[] = [];
  let bytes = 0;
  let timer: NodeJS.Timeout;
  let onAbort: () => void;
  return new Promise<GitResult>((resolve, reject) => {
    const abandon = (error: unknown): void => {
      stop(child);
      reject(error);
    };
    timer = setTimeout(() => abandon(gitFailed(command, `no answer in ${timeoutSeconds} s`)), timeoutSeconds * 1000);
    onAbort = () => abandon(signal?.reason);
    signal?.addEventListener("abort", onAbort);
    child.stdout.on("data", (chunk: Buffer) => {
      stdout.push(chunk);
      bytes += chunk.length;
      if (bytes <= maxBytes) return;
      abandon(new GateError("too_large", `git ${command} gave over ${maxBytes} bytes.`, "Make the change smaller."));
    });
    child.on("error", (cause) => reject(cannotStart(cause)));
    child.on("close", (code, killedBy) => {
      if (code === 0 || (mayFail && code !== null))
        resolve({ code, stdout: Buffer.concat(stdout), stderr: complaints() });
      else reject(gitFailed(command, complaints() || `it ended with ${killedBy ?? code}`));
    });
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  });
}
