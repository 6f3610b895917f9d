import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/scratch.ts";

export const shell = (script, options = {}) => {
  const cwd = options.cwd ?? scratch();
  return { argv: ["sh", "-c", script], cwd, write: [cwd], timeoutSeconds: 60, ...options };
};

/** A script whose grandchild holds a pipe open, so that the pipe's end shows that the grandchild is dead. */
export async function lingering(then) {
  const cwd = scratch();
  await once(spawn("mkfifo", [join(cwd, "alive")]), "exit");
  const pipe = createReadStream(join(cwd, "alive"));
  const [started, died] = [once(pipe, "data"), once(pipe, "close")];
  const script = `exec 4>alive; (sleep 600 &); echo >&4; ${then}`;
  return { command: shell(script, { cwd }), started, died };
}

/** What holds with the OS sandbox and without it. */
export function behavesAsASandbox(open) {
  const run = async (command) => (await open()).run(command);

  test("passes arguments and input as they are, and returns the exit code and both outputs", async () => {
    const word = `it's "$HOME" !x\n*`;
    const argv = ["sh", "-c", 'cat /dev/stdin; printf %s "$1" >/dev/stderr; exit 7', "sh", word];
    const { exitCode, stdout, stderr, timedOut } = await run(shell("", { argv, stdin: "in" }));
    expect([exitCode, `${stdout}`, `${stderr}`, timedOut]).toEqual([7, "in", word, false]);
  });

  test("gives only the variables asked for, and a home that is thrown away", async () => {
    vi.stubEnv("GATE_KEY", "private");
    onTestFinished(() => vi.unstubAllEnvs());
    const script = 'touch "$HOME/a" "$TMPDIR/b" && echo "$HOME" && echo "[$GATE_KEY][$GIVEN]" >&2';
    const { stdout } = await run(shell(script, { env: { GIVEN: "yes" }, mergeOutput: true }));
    const [home, variables] = `${stdout}`.split("\n");
    expect([existsSync(home), variables]).toEqual([false, "[][yes]"]);
  });

  test("keeps the start and the end of a flood", async () => {
    const { stdout, truncated } = await run(shell("echo first; head -c 40000000 /dev/zero; echo last"));
    expect([truncated, `${stdout.subarray(0, 5)}`, `${stdout.subarray(-5)}`]).toEqual([true, "first", "last\n"]);
    expect(stdout.length).toBeLessThan(17_000_000);
  });

  test("a command killed by a signal has failed", async () => {
    expect((await run(shell("kill -TERM $$"))).exitCode).toBe(143);
  });

  test("nothing outlives the command", async () => {
    const { command, died } = await lingering("exit 0");
    expect((await run(command)).exitCode).toBe(0);
    await died;
  });

  test("nothing outlives an abort", async () => {
    const { command, started, died } = await lingering("sleep 600");
    const abort = new AbortController();
    started.then(() => abort.abort(new Error("cancelled")));
    await expect(run({ ...command, signal: abort.signal })).rejects.toThrow("cancelled");
    await died;
  });

  test("nothing outlives the time limit", async () => {
    const { command, died } = await lingering("trap '' TERM; sleep 600");
    const timeoutSeconds = (await open()).isolated ? 5 : 1;
    expect(await run({ ...command, timeoutSeconds })).toMatchObject({ timedOut: true, exitCode: 137 });
    await died;
  });
}
