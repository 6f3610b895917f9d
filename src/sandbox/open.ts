import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { cannotStart, runIsolated } from "./isolated.ts";
import { runGroup } from "./process.ts";
import { withScratch } from "./scratch.ts";
import type { Command, Finished, Sandbox } from "./types.ts";

const PROBE_SECONDS = 60;

function runCleanly(command: Command, run: typeof runIsolated): Promise<Finished> {
  return withScratch(async (dir) => {
    const [HOME, TMPDIR] = [join(dir, "home"), join(dir, "tmp")];
    await Promise.all([mkdir(HOME), mkdir(TMPDIR)]);
    const env = { PATH: process.env.PATH ?? "/usr/bin:/bin", HOME, TMPDIR, ...command.env };
    return run({ ...command, env, write: [dir, ...(command.write ?? [])] });
  });
}

/** The OS sandbox, once it has been seen to start. It never falls back: it throws `sandbox_unavailable`. */
export async function openSandbox(): Promise<Sandbox> {
  const sandbox: Sandbox = { isolated: true, run: (command) => runCleanly(command, runIsolated) };
  const probe = await withScratch((cwd) => sandbox.run({ argv: ["true"], cwd, timeoutSeconds: PROBE_SECONDS }));
  if (probe.exitCode !== 0) throw cannotStart(probe);
  return sandbox;
}

/** For `--no-sandbox`: a clean environment and a time limit, with all the reach of the worker's own account. */
export const noSandbox: Sandbox = { isolated: false, run: (command) => runCleanly(command, runGroup) };
