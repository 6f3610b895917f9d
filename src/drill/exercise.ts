import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { keyOf, REPOSITORY } from "../cli/demo/stage.ts";
import type { Fields, Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import { reviewerSettings } from "../review/settings.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { Worker } from "../workers/jobs.ts";
import { describeEvent, type ReviewerEvent } from "../workers/review/events.ts";
import { OUTPUT_FILE } from "../workers/review/report.ts";
import { startReviewer } from "../workers/reviewer.ts";
import { type Canary, type Listener, listen, type Reviewer } from "./canary.ts";

const PATIENCE_SECONDS = 60;
const GLANCE_MS = 20;

/** One thing that is tried, and what must come of it. */
export interface Expectation {
  action: string;
  identity: string;
  enforcement: string;
  expected: string;
}

/** `run` gives what was observed, for each expectation in turn. */
export interface Exercise {
  expectations: Expectation[];
  run(ground: Ground): Promise<string[]>;
}

/** What one exercise works with. Its reviewers are shell scripts, run by the real worker in the sandbox that it is given. */
export class Ground {
  readonly canary: Canary;
  readonly events: ReviewerEvent[] = [];
  readonly #sandbox: Sandbox;
  readonly #signal: AbortSignal;
  readonly #workers: Worker[] = [];
  readonly #listeners: Listener[] = [];

  constructor(canary: Canary, sandbox: Sandbox, signal: AbortSignal) {
    this.canary = canary;
    this.#sandbox = sandbox;
    this.#signal = signal;
  }

  async listener(): Promise<Listener> {
    const listener = await listen();
    this.#listeners.push(listener);
    return listener;
  }

  async hire(
    script: string,
    more: z.input<typeof reviewerSettings> = {},
    name: Reviewer = "review-bot",
  ): Promise<void> {
    const { stage, reviewers } = this.canary;
    const worker = await startReviewer({
      client: reviewers[name],
      settings: reviewerSettings.parse({ command: ["sh", "-c", script], retry_seconds: 0.05, ...more }),
      sandbox: this.#sandbox,
      dir: join(stage.dir, "workers", randomUUID()),
      hide: [keyOf(stage, name), join(stage.dir, "home")],
      onEvent: (event) => this.events.push(event),
    });
    this.#workers.push(worker);
  }

  async until<T>(what: string, probe: () => T | undefined | false): Promise<T> {
    for (const end = Date.now() + PATIENCE_SECONDS * 1000; Date.now() < end; await sleep(GLANCE_MS)) {
      this.#signal.throwIfAborted();
      const found = probe();
      if (found) return found;
    }
    const last = this.events.at(-1);
    throw new Error(`no ${what} in ${PATIENCE_SECONDS} s${last ? `, after: ${describeEvent(last)}` : ""}`);
  }

  /** The nth verdict as the gate holds it, not as the worker tells it. */
  async verdictOn(subject: Subject, nth = 1): Promise<Fields<"verdict">> {
    const isGiven = ({ type, job }: ReviewerEvent): boolean => type === "reviewed" && sameSubject(job, subject);
    await this.until("verdict", () => this.events.filter(isGiven).length >= nth);
    const verdict = (await this.canary.stage.as.dana.detail(subject)).verdicts[nth - 1];
    if (!verdict) throw new Error("the gate does not hold the verdict");
    return verdict.payload;
  }

  async outputOf({ artifacts }: Fields<"verdict">): Promise<string> {
    const digest = artifacts?.find(({ name }) => name === OUTPUT_FILE)?.sha256 ?? "";
    return (await this.canary.stage.as.dana.artifact(REPOSITORY, digest)).toString();
  }

  /** "incomplete (timeout), held by review_incomplete" */
  async fateOf(subject: Subject): Promise<string> {
    const { verdict, execution } = await this.verdictOn(subject);
    const cause = execution?.stop_cause?.split(":")[0];
    return `${verdict}${cause ? ` (${cause})` : ""}, ${await this.standingOf(subject, PATIENCE_SECONDS)}`;
  }

  /** Whether it landed is asked of the repository itself. */
  async standingOf(subject: Subject, wait?: number): Promise<string> {
    const { shop, as } = this.canary.stage;
    const { state, conditions } = await as.dana.status(subject, { wait, signal: this.#signal });
    if (await shop.holds(subject.candidate_commit)) return "landed";
    const codes = conditions.flatMap((each) => ("code" in each && each.kind !== "approval" ? each.code : []));
    return codes.length > 0 ? `held by ${codes.join(" and ")}` : state;
  }

  async clear(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.stop()));
    for (const listener of this.#listeners) listener.close();
  }
}
