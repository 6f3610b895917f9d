import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { eventually, spawnGate } from "../support/processes.ts";

const READY = { api: '"msg":"serving"', promoter: '"msg":"leading"' };
const RESTART_MS = 200;

/** One of the gate's two processes, started again whenever it ends, as a service manager would. */
export class Supervised {
  /** The last words of each process that died of itself. One may refuse to start while its storage is away. */
  crashes = [];
  #side;
  #process;
  #isWanted = true;

  constructor(side, args) {
    this.#side = side;
    onTestFinished(() => this.stop());
    this.#supervise(["serve", "--only", side, ...args]);
  }

  get pid() {
    return this.#process?.pid;
  }

  get log() {
    return this.#process?.output.stderr ?? "";
  }

  ready = () =>
    eventually(
      () => this.log.includes(READY[this.#side]),
      () => `the ${this.#side} did not start: ${this.log}`,
    );

  /** With `orphans`, the gits that it started run on, as they do when the kernel picks it for want of memory. */
  async kill({ orphans }) {
    const victim = await eventually(() => this.#process);
    try {
      process.kill(orphans ? victim.pid : -victim.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
    return (await victim.done).code === null;
  }

  async stop() {
    this.#isWanted = false;
    await this.#process?.kill();
  }

  async #supervise(args) {
    while (this.#isWanted) {
      this.#process = spawnGate(args);
      const { code, stderr } = await this.#process.done;
      this.#process = undefined;
      if (code === null) continue;
      if (!stderr.includes("error[storage_unavailable]")) this.crashes.push(`${this.#side}: ${stderr.slice(-2000)}`);
      await sleep(RESTART_MS);
    }
  }
}
