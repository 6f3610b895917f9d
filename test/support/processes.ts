import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const GATE = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Asks until the answer is truthy, and returns it. The limit only ends a test that would hang. */
export async function eventually(probe, describe = () => `never held: ${probe}`) {
  for (const end = Date.now() + 45_000; Date.now() < end; await sleep(15)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(await describe());
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts `gate` in a process group of its own, which is killed when the test ends. */
export function spawnGate(args, { input = "", env, ...options } = {}) {
  const child = spawn(process.execPath, [GATE, ...args], {
    detached: true,
    env: { PATH: process.env.PATH, ...env },
    ...options,
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  let isRunning = true;
  const done = once(child, "close").then(([code]) => {
    isRunning = false;
    return { code, ...output };
  });
  const kill = (signal = "SIGKILL") => {
    try {
      if (isRunning) process.kill(-child.pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
    return done;
  };
  onTestFinished(() => kill());
  return { pid: child.pid, output, done, kill };
}

/** Runs `gate` to its end: `{ code, stdout, stderr }`. */
export const runGate = (args, options) => spawnGate(args, options).done;
