import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { GateClient } from "../client/client.ts";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { plural, short } from "../text.ts";
import type { Worker } from "../workers/jobs.ts";
import { InvalidArgumentError } from "./commander.ts";
import type { Connection } from "./connect.ts";
import { note, warn } from "./output.ts";
import { repeated } from "./values.ts";

/** What the commands that run a sandbox have in common. */

export interface WorkerOptions extends Connection {
  parallel: number;
  sandbox: boolean;
  dir?: string;
  hide?: string[];
}

export function existingPaths(path: string, earlier?: string[]): string[] {
  if (!existsSync(path)) throw new InvalidArgumentError("There is no such file or folder.");
  return repeated(resolve(path), earlier);
}

export async function sandboxFor({ sandbox }: Pick<WorkerOptions, "sandbox">): Promise<Sandbox> {
  const { noSandbox, openSandbox } = await import("../sandbox/open.ts");
  if (sandbox) return openSandbox();
  warn("There is no sandbox: whatever runs can read all that this account can, and so sign with its key.");
  return noSandbox;
}

/** Not a cache: clearing one must not give a reviewer its day's budget back. */
const stateFolder = (): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "promotion-gate");

export const secretPaths = ({ key, passphraseFile, hide = [] }: Partial<WorkerOptions>): string[] =>
  [key, passphraseFile, stateFolder(), ...hide].flatMap((path) => (path ? resolve(path) : []));

/** A worker's own folder, and what its commands must not see. */
export function placesOf(options: WorkerOptions, client: GateClient, name: string): { dir: string; hide: string[] } {
  const dir = resolve(options.dir ?? join(stateFolder(), short(sha256(`${client.url.href} ${name}`))));
  return { dir, hide: secretPaths(options) };
}

export async function runUntilSignalled(
  worker: Worker,
  client: GateClient,
  name: string,
  parallel: number,
): Promise<void> {
  let signals = 0;
  const onSignal = (): Promise<void> => {
    if (++signals > 1) return worker.stop();
    note(["Finishing the jobs in hand. Signal again to hand them back."]);
    return worker.drain();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  note([`${name} is taking ${plural(parallel, "job")} at a time from ${client.url.origin}`]);
  await worker.done;
}

/** For work that must clear up after itself when the user interrupts it. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort(new GateError("bad_input", "It was interrupted.", "Run it again."));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  return controller.signal;
}
