import { execFile } from "node:child_process";
import { closeSync, openSync, writeSync } from "node:fs";
import { mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Oid } from "../../change/types.ts";
import type { Git } from "../../git/run.ts";
import { Snapshot } from "../../git/snapshot.ts";
import { ANSWER_SCHEMA } from "../../review/definition.ts";
import { SNAPSHOT } from "../../review/packet.ts";
import type { Finished, Sandbox } from "../../sandbox/types.ts";
import type { Program } from "./program.ts";
import { PACKET_FILE, SCHEMA_FILE } from "./report.ts";

/** A named pipe. The sandbox is up and waits on it, and the command starts when a line comes. */
const STARTER = "../starter";
const ON_THE_WORD = `read -r _ <${STARTER} && exec "$@" <${PACKET_FILE}`;

export interface Confinement {
  sandbox: Sandbox;
  program: Program;
  /** Secrets to hide even if they lie among the system's programs: the reviewer's key, the gate's home. */
  hide: string[];
}

/** A sandbox that has been started, for one run. */
interface Standby {
  finished: Promise<Finished>;
  cancel: AbortController;
  deadline: AbortController;
}

/**
 * Where one review at a time is run. The command starts in a folder that holds only its packet and the answer's schema,
 * so it picks up none of the candidate's instruction files. The snapshot is beside that, and it can write to neither.
 */
export class Desk {
  readonly #confinement: Confinement;
  readonly #dir: string;
  readonly #cwd: string;
  readonly #snapshot: Snapshot;
  #standby?: Standby;

  private constructor(dir: string, confinement: Confinement) {
    this.#confinement = confinement;
    this.#dir = dir;
    this.#cwd = join(dir, "shown", "desk");
    this.#snapshot = new Snapshot(join(dir, "git"), join(this.#cwd, SNAPSHOT));
  }

  static async open(dir: string, confinement: Confinement): Promise<Desk> {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const desk = new Desk(await realpath(dir), confinement);
    await mkdir(desk.#cwd, { recursive: true });
    await writeFile(join(desk.#cwd, SCHEMA_FILE), ANSWER_SCHEMA);
    await promisify(execFile)("mkfifo", [join(desk.#cwd, STARTER)]);
    return desk;
  }

  async show(source: Git, commit: Oid, signal?: AbortSignal): Promise<void> {
    await this.#snapshot.show(source, commit, signal);
    if (!this.#confinement.sandbox.isolated) await this.#snapshot.mend(source, commit);
  }

  /** Starting a sandbox takes longer than all else that a review needs, so it is done ahead. Each serves one run. */
  standBy(): Standby {
    if (this.#standby) return this.#standby;
    const { sandbox, program, hide } = this.#confinement;
    const [cancel, deadline] = [new AbortController(), new AbortController()];
    const finished = sandbox.run({
      ...program.command,
      argv: ["sh", "-c", ON_THE_WORD, "reviewer", ...program.command.argv],
      cwd: this.#cwd,
      read: [join(this.#cwd, ".."), ...program.command.read],
      hide,
      timeoutSeconds: Infinity,
      deadline: deadline.signal,
      signal: cancel.signal,
    });
    // One that dies while it waits is no review's failure: the next run starts another.
    const forget = (): void => {
      if (this.#standby?.finished === finished) this.#standby = undefined;
    };
    finished.then(forget, forget);
    this.#standby = { finished, cancel, deadline };
    return this.#standby;
  }

  async standDown(): Promise<void> {
    this.#standby?.cancel.abort();
    await this.#standby?.finished.catch(() => {});
  }

  async run(packet: string, milliseconds: number, signal: AbortSignal): Promise<Finished> {
    await writeFile(join(this.#cwd, PACKET_FILE), packet);
    signal.throwIfAborted();
    const { finished, cancel, deadline } = this.standBy();
    // Open to read as well, the pipe takes the line at once and keeps it until the sandbox is up.
    const starter = openSync(join(this.#cwd, STARTER), "r+");
    const stop = (): void => cancel.abort(signal.reason);
    const limit = setTimeout(() => deadline.abort(), milliseconds);
    signal.addEventListener("abort", stop);
    try {
      writeSync(starter, "\n");
      return await finished;
    } finally {
      signal.removeEventListener("abort", stop);
      clearTimeout(limit);
      closeSync(starter);
    }
  }

  async close(): Promise<void> {
    await this.standDown();
    await rm(this.#dir, { recursive: true, force: true });
  }
}
