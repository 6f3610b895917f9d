import { type Line, type Run, stepsAfter, testedCommit } from "../../src/decide/planner/line.ts";
import { isWanted, nextRun, settle } from "../../src/decide/planner/plan.ts";

/** Numbers in [0, 1) that depend only on the seed. */
export function seeded(seed: number): () => number {
  let state = seed * 7919;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

export interface Setting {
  parallel: number;
  runners?: number;
  /** Whether a check fails on a commit that holds these changes. Asked as the run starts. */
  fails(holds: (id: string) => boolean, check: string): boolean;
  /** In ticks. With the default of one, runs go in lock step and a tick is a round. */
  duration?(): number;
}

/** How many finished runs of no waiting change the planner is shown. */
const HISTORY = 32;
const ATTEMPTS = 3;

/** The queue around the planner, with no git and no clock. It throws when the planner breaks one of its promises. */
export class QueueSimulation {
  readonly line: Line;
  /** Every run that was handed out. */
  readonly runs: Run[] = [];
  /** The tick at which each change landed, or was put out. */
  readonly landed = new Map<string, number>();
  readonly putOut = new Map<string, number>();
  now = 0;
  targetRed = false;
  readonly #setting: Setting;
  readonly #commits = new Map<string, string>();
  readonly #jobs = new Map<Run, { ends: number; failed: string[] }>();

  constructor(setting: Setting) {
    this.#setting = setting;
    this.line = { tip: "root", parallel: setting.parallel, waiting: [], runs: [], recent: { landed: 0, putOut: 0 } };
  }

  arrive(id: string, checks = ["test"]): void {
    this.line.waiting.push({ id, checks });
  }

  withdraw(id: string): void {
    this.line.waiting = this.line.waiting.filter((change) => change.id !== id);
  }

  /** Moves the target from outside the queue. */
  push(id: string): void {
    this.line.tip = this.#commit(this.line.tip, id);
    this.landed.set(id, this.now);
  }

  /** Runs until no work is offered, and returns the ticks that it took. */
  drain(most = 5000): number {
    const start = this.now;
    while (this.tick()) if (this.now - start > most) throw new Error(`Still handing out runs after ${most} ticks.`);
    return this.now - start - 1;
  }

  /** Free runners claim, time passes, and results arrive one by one. False if nothing was running. */
  tick(): boolean {
    this.#settle();
    for (const run of this.#jobs.keys()) if (!isWanted(this.line, run)) this.#cancel(run);
    while (this.#jobs.size < (this.#setting.runners ?? this.line.parallel) && this.#claim());
    const busy = this.#jobs.size > 0;
    this.now++;
    for (const [run, { ends, failed }] of this.#jobs) {
      if (ends > this.now) continue;
      if (!isWanted(this.line, run)) {
        this.#cancel(run);
        continue;
      }
      this.#jobs.delete(run);
      Object.assign(run, { outcome: failed.length > 0 ? "failed" : "passed", failed });
      this.#settle();
    }
    return busy;
  }

  #commit(parent: string, id: string): string {
    const key = `${parent}+${id}`;
    if (!this.#commits.has(key)) this.#commits.set(key, `commit-${this.#commits.size}`);
    return this.#commits.get(key) as string;
  }

  #claim(): boolean {
    const next = nextRun(this.line);
    if (!next) return false;
    let commit = this.line.tip;
    const steps = next.members.map((id) => {
      commit = this.#commit(commit, id);
      return { id, commit };
    });
    const id = `run-${this.runs.length}`;
    const run: Run = { id, onto: this.line.tip, steps, checks: next.checks, outcome: "running", failed: [] };
    const members = new Set(next.members);
    const holds = (change: string) => members.has(change) || this.landed.has(change);
    const attempts = this.runs.filter((other) => other.outcome !== "running" && testedCommit(other) === commit).length;
    const spent = steps.length > 0 && attempts >= ATTEMPTS;
    const failed = run.checks.filter((check) => spent || this.#setting.fails(holds, check));
    this.#jobs.set(run, { ends: this.now + (this.#setting.duration?.() ?? 1), failed });
    this.runs.push(run);
    this.line.runs.push(run);
    return true;
  }

  #cancel(run: Run): void {
    this.#jobs.delete(run);
    this.line.runs = this.line.runs.filter((other) => other !== run);
  }

  #settle(): void {
    for (;;) {
      const { land, putOut, targetRed } = settle(this.line);
      this.targetRed = targetRed !== undefined;
      if (!land && putOut.length === 0) return;
      for (const { id, runs } of putOut) this.#putOut(id, runs);
      if (land) this.#land(land);
      this.line.recent = { landed: this.landed.size, putOut: this.putOut.size };
      this.#forget();
    }
  }

  #land(run: Run): void {
    const steps = stepsAfter(run, this.line.tip);
    const waiting = new Map(this.line.waiting.map(({ id, checks }) => [id, checks]));
    const latest = this.line.runs.findLast((other) => testedCommit(other) === testedCommit(run));
    const tested = steps.every(({ id }) => waiting.get(id)?.every((check) => run.checks.includes(check)));
    if (steps.length === 0 || latest?.outcome !== "passed" || !tested) throw new Error(`${run.id} may not land.`);
    for (const { id } of steps) this.landed.set(id, this.now);
    this.line.waiting = this.line.waiting.filter(({ id }) => !this.landed.has(id));
    this.line.tip = testedCommit(run);
  }

  #putOut(id: string, runs: Run[]): void {
    const held = new Set(runs.filter((run) => run.outcome === "failed" && run.steps.some((step) => step.id === id)));
    const passed = (commit: string) =>
      this.runs.some((run) => run.outcome === "passed" && testedCommit(run) === commit);
    const alone = [...held].some(({ steps, onto }) => steps.at(-1)?.id === id && passed(steps.at(-2)?.commit ?? onto));
    if (held.size < 2 || !alone) throw new Error(`${id} may not be put out.`);
    this.withdraw(id);
    this.putOut.set(id, this.now);
  }

  #forget(): void {
    const waiting = new Set(this.line.waiting.map(({ id }) => id));
    const matters = (run: Run) =>
      this.#jobs.has(run) || testedCommit(run) === this.line.tip || run.steps.some(({ id }) => waiting.has(id));
    const old = new Set(this.line.runs.filter((run) => !matters(run)).slice(0, -HISTORY));
    this.line.runs = this.line.runs.filter((run) => !old.has(run));
  }
}

/** Which of `count` changes break the checks. */
export function pickBreaking(count: number, breaking: number, seed: number): boolean[] {
  const random = seeded(seed);
  const broken = new Array<boolean>(count).fill(false);
  for (let left = breaking; left > 0; ) {
    const at = Math.round(random() * 2147483647) % count;
    if (!broken[at]) left--;
    broken[at] = true;
  }
  return broken;
}

/** A line of ready changes, named by their place in it, of which the marked ones fail any run. */
export function lineUp(broken: boolean[], setting: Omit<Setting, "fails">): QueueSimulation {
  const culprits = broken.flatMap((breaks, at) => (breaks ? [`${at}`] : []));
  const queue = new QueueSimulation({ ...setting, fails: (holds) => culprits.some(holds) });
  for (const at of broken.keys()) queue.arrive(`${at}`);
  return queue;
}
