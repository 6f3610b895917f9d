import { spawn } from "node:child_process";
import { once } from "node:events";
import { shellWords } from "../client/wording.ts";
import { GateError } from "../errors.ts";
import type { Clone } from "../git/clone.ts";
import { exitCodeOf } from "../sandbox/process.ts";
import { short, some } from "../text.ts";

/** Evidence is about a commit, so the files that were tested must be that commit's. */
export async function assertPristine(clone: Clone, commit: string): Promise<void> {
  const [head, modified] = await Promise.all([clone.head(), clone.modified()]);
  if (head !== commit) {
    throw new GateError(
      "subject_mismatch",
      `HEAD is ${short(head)}, so a run here says nothing about ${short(commit)}.`,
      `Nothing was recorded. Run the check again after: git checkout ${commit}`,
    );
  }
  if (modified.length > 0) {
    throw new GateError(
      "subject_mismatch",
      `Tracked files differ from ${short(commit)}: ${some(modified)}`,
      "Nothing was recorded. Commit or restore them. If the check itself writes them, stop tracking them.",
    );
  }
}

/** A command as a policy's `run` would spell it, which is a script for `sh -c`. */
export function commandLine(argv: string[]): string {
  const [program, flag, script] = argv;
  return program === "sh" && flag === "-c" && script && argv.length === 3 ? script : shellWords(...argv);
}

/** Runs a command in the caller's own folder and terminal, and gives its exit code. */
export async function runHere([program = "", ...args]: string[], stdout: NodeJS.WriteStream): Promise<number> {
  const { GATE_KEY: _, ...env } = process.env;
  const child = spawn(program, args, { env, stdio: ["inherit", stdout, "inherit"] });
  await once(child, "exit").catch((cause: Error) => {
    const remedy = "Nothing was recorded. For a command that needs a shell, write: -- sh -c 'COMMAND'";
    throw new GateError("usage", `The command could not start: ${cause.message}`, remedy, { cause });
  });
  return exitCodeOf(child);
}
