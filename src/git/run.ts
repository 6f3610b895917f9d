import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";

export interface GitOptions {
  input?: string | Buffer;
  /** Settings travel in the environment, where other users cannot read a secret among them. */
  config?: Record<string, string>;
  env?: Record<string, string>;
  timeoutSeconds?: number;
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

  constructor(dir: string) {
    this.dir = dir;
  }

  start(args: string[], { config = {}, env = {} }: GitOptions = {}): ChildProcessWithoutNullStreams {
    const settings = Object.entries(config).flatMap(([key, value], i) => [
      [`GIT_CONFIG_KEY_${i}`, key],
      [`GIT_CONFIG_VALUE_${i}`, value],
    ]);
    return spawn("git", args, {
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
  }

  run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const child = this.start(args, options);
    const timer = setTimeout(() => child.kill("SIGKILL"), (options.timeoutSeconds ?? LIMITS.localGitSeconds) * 1000);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.stdin.on("error", () => {}); // The exit code reports an early exit.
    child.stdin.end(options.input);
    return new Promise<GitResult>((resolve, reject) => {
      child.on("error", (cause) =>
        reject(
          new GateError("git_failed", `git could not start: ${cause.message}`, "Install git 2.39 or later.", { cause }),
        ),
      );
      child.on("close", (code) => {
        const result = { code: code ?? -1, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() };
        if (code === 0 || (options.mayFail && code !== null)) return resolve(result);
        reject(new GateError("git_failed", `git ${args[0]} failed: ${result.stderr.trim()}`, "Try again."));
      });
    }).finally(() => clearTimeout(timer));
  }
}
