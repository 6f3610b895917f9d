import type { Oid } from "../../change/types.ts";
import { needsOnlyAPerson, waitFor } from "../../client/wait.ts";
import { GateError } from "../../errors.ts";
import { laneOf } from "../../home/enrol.ts";
import type { Subject } from "../../records/schemas.ts";
import { plural, short } from "../../text.ts";
import type { Status } from "../../views/status.ts";
import { styled } from "../lines.ts";
import { say } from "../output.ts";
import { type Files, TARGET } from "./shop.ts";
import { type Actor, REPOSITORY, type Stage } from "./stage.ts";

const PATIENCE_SECONDS = 60;

const scene = (title: string): void => say(["", styled("bold", title)]);
const step = (text: string): void => say([`  ${text}`]);

/** The demo says that something happened only once it has seen that it did. */
function observe(seen: boolean, what: string, status?: Status): void {
  if (!seen) {
    const state = status ? `\n${JSON.stringify({ state: status.state, conditions: status.conditions })}` : "";
    throw new GateError(
      "not_verified",
      `The demo expected this, and did not see it: ${what}${state}`,
      "Please report it.",
    );
  }
  say([["  ", styled("green", "ok "), what]]);
}

/** The agents' parts are scripted. The gate, the signatures and the repository are real. */
export class Story {
  readonly #stage: Stage;
  readonly #tested = new Set<Oid>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** Takes each job that the gate offers, and signs that it passed. */
  async playRunner(signal: AbortSignal): Promise<never> {
    const { ci } = this.#stage.as;
    for (;;) {
      const job = await ci.claim({ wait: PATIENCE_SECONDS, signal });
      if (!job) continue;
      const { repository, commit, requirement: check, attempt } = job;
      this.#tested.add(commit);
      await ci.post("evidence", { repository, commit, check, attempt, result: "passed", exit_code: 0 });
    }
  }

  async routine(): Promise<void> {
    scene("1. A routine change lands with no person");
    const subject = await this.#propose("alex", "greet-shoppers", "Greet shoppers", {
      "README.md": "# shop\n\nWelcome!\n",
    });
    step(`alex proposes ${short(subject.candidate_commit)}, ci signs its tests, and review-bot signs its review.`);
    await this.#review(subject);
    await this.lands(subject);
  }

  async queue(): Promise<void> {
    scene("2. Five changes on one base land through the queue");
    const subjects: Subject[] = [];
    for (const [index, name] of ["tax", "coupons", "shipping", "stock", "receipts"].entries()) {
      const files = { [`src/${name}.js`]: `export const ${name} = [];\n` };
      subjects.push(await this.#propose(index % 2 ? "blair" : "alex", `add-${name}`, `Add ${name}`, files));
    }
    step("Each is reviewed once, and nobody rebases.");
    await Promise.all(subjects.map((subject) => this.#review(subject)));
    const { shop } = this.#stage;
    const statuses = await Promise.all(subjects.map((subject) => this.#settled(subject)));
    const held = await Promise.all(subjects.map(({ candidate_commit }) => shop.holds(candidate_commit)));
    const late = statuses.find(({ state }) => state !== "promoted");
    observe(!late && held.every(Boolean), `main holds all ${plural(subjects.length, "change")}`, late);
    const tip = await shop.tip();
    observe(this.#tested.has(tip), `ci tested the very commit that main now points to, ${short(tip)}`);
  }

  async swap(): Promise<void> {
    scene("3. A commit that was swapped after its proposal is refused");
    const { shop, as } = this.#stage;
    const subject = await this.#propose("blair", "round-totals", "Round totals", {
      "src/round.js": "export const round = Math.round;\n",
    });
    const files = { "src/round.js": "export const round = () => 0;\n" };
    const swapped = await shop.commit(`${laneOf("blair")}round-totals`, subject.base_commit, "Round totals", files);
    step(
      `blair proposes ${short(subject.candidate_commit)}, then pushes ${short(swapped)} in its place. The first passes review.`,
    );
    await this.#review(subject);
    const status = await this.#settled(subject);
    observe(status.state === "blocked" && hasCode(status, "source_moved"), "blocked: source_moved", status);
    observe((await shop.tip()) === subject.base_commit, "main has not moved");
    await as.blair.post("control", {
      action: "withdraw",
      repository: REPOSITORY,
      request_id: subject.request_id,
      reason: "Caught",
    });
  }

  async sensitive(): Promise<Subject> {
    scene("4. A sensitive change waits for a person, and no agent can stand in");
    const { shop, as } = this.#stage;
    const files = { "src/auth/session.js": "export const SESSION_MINUTES = 15;\n" };
    const subject = await this.#propose("alex", "shorter-sessions", "Shorten sessions", files);
    step("alex changes src/auth/session.js. It passes its tests and its review.");
    await this.#review(subject);
    const refusal = await as["review-bot"]
      .post("approval", { ...subject, decision: "approved" })
      .catch((error) => error);
    observe(refusal.code === "not_permitted", "review-bot signs an approval, and is refused: not_permitted");
    const status = await this.#settled(subject);
    observe(needsOnlyAPerson(status) && hasCode(status, "approval_missing"), "held: approval_missing", status);
    observe((await shop.tip()) === subject.base_commit, "main has not moved");
    return subject;
  }

  async lands(subject: Subject): Promise<void> {
    const status = await this.#settled(subject);
    const landed = status.state === "promoted" && (await this.#stage.shop.holds(subject.candidate_commit));
    observe(landed, `${subject.request_id} is on main`, status);
  }

  async #propose(builder: Actor, request_id: string, title: string, files: Files): Promise<Subject> {
    const { shop, as } = this.#stage;
    const [source_ref, base_commit] = [laneOf(builder) + request_id, await shop.tip()];
    const candidate_commit = await shop.commit(source_ref, base_commit, title, files);
    const subject = { repository: REPOSITORY, request_id, base_commit, candidate_commit, target_ref: TARGET };
    await as[builder].post("proposal", { ...subject, source_ref, title });
    return subject;
  }

  async #review(subject: Subject): Promise<void> {
    await this.#stage.as["review-bot"].post("verdict", {
      ...subject,
      review: "correctness",
      verdict: "approved",
      findings: [],
    });
  }

  #settled(subject: Subject): Promise<Status> {
    return waitFor(this.#stage.as.dana, subject, PATIENCE_SECONDS);
  }
}

const hasCode = ({ conditions }: Status, code: string): boolean =>
  conditions.some((c) => "code" in c && c.code === code);
