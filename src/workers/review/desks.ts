import { randomUUID } from "node:crypto";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Confinement, Desk } from "./desk.ts";

/** Our own id counts as a dead worker's: in a container, each start has the same one. */
function isAnotherWorker(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A worker's desks. Each keeps to one repository, so that its snapshot differs little from one review to the next. */
export class Desks {
  readonly #dir: string;
  readonly #confinement: Confinement;
  readonly #standing: number;
  /** The most recently used first. */
  #free: { repository: string; desk: Desk }[] = [];

  /** Up to `standing` desks keep a sandbox waiting. */
  constructor(dir: string, confinement: Confinement, standing: number) {
    this.#dir = dir;
    this.#confinement = confinement;
    this.#standing = standing;
  }

  /** Two workers may share a folder, so a desk is named for its process. This clears those of any that was killed. */
  async clearAbandoned(): Promise<void> {
    await mkdir(this.#dir, { recursive: true, mode: 0o700 });
    const abandoned = (await readdir(this.#dir)).filter((name) => !isAnotherWorker(Number.parseInt(name, 10)));
    await Promise.all(abandoned.map((name) => rm(join(this.#dir, name), { recursive: true, force: true })));
  }

  async lend<T>(repository: string, use: (desk: Desk) => Promise<T>): Promise<T> {
    const kept = this.#free.find((each) => each.repository === repository);
    this.#free = this.#free.filter((each) => each !== kept);
    const desk = kept?.desk ?? (await Desk.open(join(this.#dir, `${process.pid}-${randomUUID()}`), this.#confinement));
    try {
      desk.standBy();
      return await use(desk);
    } finally {
      desk.standBy();
      this.#free.unshift({ repository, desk });
      await this.#free[this.#standing]?.desk.standDown();
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#free.splice(0).map(({ desk }) => desk.close()));
  }
}
