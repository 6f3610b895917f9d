import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { GateError } from "../../errors.ts";
import type { ReviewerSettings } from "../../review/settings.ts";

/** A line that a crash cut short lacks its full stop. It stands for a run that never began, or leaves its reserve as it was. */
const ENTRY = /^(\S+) (\d+)\.$/gm;

const micros = (dollars: number): number => Math.round(Math.min(dollars, 1e9) * 1e6);

/**
 * What a reviewer has spent today, in a file for each day. A review's whole limit is set aside on disk before it starts,
 * and replaced by its cost afterwards. So a cost that is never learnt, through a crash or a silent program, counts in full.
 */
export class Spending {
  readonly #dir: string;
  readonly #day: number;
  readonly #review: number;

  constructor(dir: string, { day_usd, review_usd = 0 }: ReviewerSettings["budget"]) {
    this.#dir = dir;
    this.#day = day_usd === undefined ? Infinity : micros(day_usd);
    this.#review = micros(review_usd);
  }

  /** Whether what is left today would pay for one more review at its limit. */
  get hasRoom(): boolean {
    const file = this.#today();
    if (this.#day === Infinity || !existsSync(file)) return true;
    const runs = new Map(
      Array.from(readFileSync(file, "utf8").matchAll(ENTRY), ([, run, cost]) => [run, Number(cost)]),
    );
    return [...runs.values()].reduce((sum, cost) => sum + cost, this.#review) <= this.#day;
  }

  /** Returns the function that settles the reserve, once the cost is known. */
  reserve(): (dollars: number) => void {
    if (!this.hasRoom)
      throw new GateError("over_budget", "The day's budget is taken.", "The job goes back to the gate.");
    const [file, run] = [this.#today(), randomUUID()];
    const record = (cost: number): void => appendFileSync(file, `\n${run} ${cost}.`, { flush: true });
    mkdirSync(this.#dir, { recursive: true });
    record(this.#review);
    return (dollars) => record(micros(dollars));
  }

  #today(): string {
    return join(this.#dir, new Date().toISOString().slice(0, 10));
  }
}
