import { execFile } from "node:child_process";
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { GIT_ENV, MAIN, Repo } from "../support/repo.ts";
import { finding } from "../support/world.ts";
import { brokenFile, flawedFile, isFlawed, ownFile, passes, rivalFile } from "./code.ts";
import { Dice } from "./dice.ts";

const STORIES = { sound: 8, broken: 1, rival: 1, flawed: 1, mended: 1, revised: 2, withdrawn: 2, objected: 2 };
const EXTRA_FILE = { broken: brokenFile, rival: rivalFile, flawed: flawedFile, mended: flawedFile };
const MUST_LAND = ["sound", "mended", "revised"];
const BUILDERS = { queued: 5, direct: 2 };

/** After these a client sends the very same thing again. */
const PASSING = ["unreachable", "storage_unavailable", "remote_unavailable", "promotion_in_progress", "internal_error"];
/** A change can land, or be left behind by the target, while its builder is still typing. */
const TOO_LATE = ["request_closed", "base_stale"];

const objectionTo = (path) => ({ verdict: "changes_requested", findings: [finding({ path })] });

/** Builders, reviewers and runners at work on a site, and their own notes of what they did and were told. */
export class Crowd {
  acknowledged = new Set();
  /** Commits for which a runner signed a pass. */
  passed = new Set();
  changes = [];
  /** How often each code made a client send again. */
  resent = {};
  #site;
  #isBuilding = true;
  #leaving = new AbortController();
  #builders;
  #workers;

  constructor(site, seed) {
    this.#site = site;
    setMaxListeners(0, this.#leaving.signal);
    onTestFinished(() => this.#leaving.abort());
    this.#builders = Promise.all(
      site.repositories.flatMap((repository) =>
        Array.from({ length: BUILDERS[repository.name] }, (_, i) =>
          this.#build(repository, `${repository.name}-${i}`, new Dice(seed, repository.name, i)),
        ),
      ),
    );
    this.#workers = Promise.all([
      ...["rita", "remy"].map((name) => this.#work(name, (job) => this.#review(name, job))),
      ...["ci", "ci2"].map((name) => {
        const [clone, dice] = [new Repo(join(site.world.dir, `${name}.git`)), new Dice(seed, name)];
        return this.#work(name, (job) => this.#check(name, job, clone, dice));
      }),
    ]);
    // `finish` reports these.
    for (const work of [this.#builders, this.#workers]) work.catch(() => {});
  }

  /** Lets each builder see its change through, for at most `seconds`. */
  async finish(seconds) {
    this.#isBuilding = false;
    await Promise.race([this.#builders, this.#workers, sleep(seconds * 1000, undefined, { ref: false })]);
    this.#leaving.abort();
  }

  async #insist(call) {
    for (;;) {
      try {
        return await call();
      } catch (error) {
        if (!PASSING.includes(error.code)) throw error;
        this.resent[error.code] = (this.resent[error.code] ?? 0) + 1;
        await sleep(150, undefined, { signal: this.#leaving.signal });
      }
    }
  }

  /** Signs once, and sends until there is an answer. Returns the code of a refusal that is to be expected. */
  async #post(name, kind, fields) {
    const client = this.#site.world.as(name);
    const jws = await this.#insist(() => client.sign(kind, fields));
    try {
      this.acknowledged.add((await this.#insist(() => client.send(kind, jws))).id);
    } catch (error) {
      if (TOO_LATE.includes(error.code)) return error.code;
      throw error;
    }
  }

  async #build(repository, lane, dice) {
    for (let number = 1; this.#isBuilding; number++) {
      const [id, story, by] = [`${lane}-${number}`, dice.weighted(STORIES), dice.pick(["ada", "bo"])];
      const change = { repository, id, story, by, mustLand: MUST_LAND.includes(story), revisions: 0 };
      this.changes.push(change);
      await this.#propose(change, EXTRA_FILE[story]?.(id));
      await dice.pause(1000);
      await this.#interrupt(change);
      await this.#follow(change);
    }
  }

  async #propose(change, extraFile) {
    const { repository, id, by } = change;
    const source_ref = `refs/heads/agents/${by}/${id}`;
    for (let refusal = "base_stale"; refusal === "base_stale"; ) {
      const text = `${id}, revision ${++change.revisions}\n`;
      const base_commit = repository.remote.tip();
      const files = { [ownFile(id)]: text, ...(extraFile && { [extraFile]: text }) };
      const candidate_commit = repository.remote.commit(source_ref, [base_commit], files);
      change.subject = { repository: repository.name, request_id: id, base_commit, candidate_commit, target_ref: MAIN };
      refusal = await this.#post(by, "proposal", { ...change.subject, source_ref, title: id });
    }
  }

  /** Each of these races with the change's landing. */
  async #interrupt(change) {
    const { story, by, id, subject } = change;
    const { repository, request_id } = subject;
    if (story === "revised") await this.#propose(change);
    if (story === "withdrawn")
      await this.#post(by, "control", { action: "withdraw", reason: story, repository, request_id });
    if (story === "objected")
      await this.#post("remy", "verdict", { ...subject, review: "correctness", ...objectionTo(ownFile(id)) });
  }

  async #follow(change) {
    const { signal } = this.#leaving;
    for (;;) {
      const client = this.#site.world.as(change.by);
      const { state, conditions } = await this.#insist(() => client.status(change.subject, { wait: 5, signal }));
      const isHeldBy = (...codes) => conditions.some(({ code }) => codes.includes(code));
      if (state === "promoted" || state === "withdrawn" || (state === "blocked" && !change.mustLand)) return;
      if (isHeldBy("base_stale", "changes_requested")) await this.#propose(change);
      else await sleep(100, undefined, { signal });
    }
  }

  async #work(name, answer) {
    const [client, { signal }] = [this.#site.world.as(name), this.#leaving];
    for (;;) {
      const job = await this.#insist(() => client.claim({ wait: 5, signal }));
      if (job) await answer(job);
    }
  }

  #remoteOf = (job) => this.#site.repositories.find(({ name }) => name === job.repository).remote;

  async #review(name, job) {
    const { repository, request_id, base_commit, candidate_commit, target_ref, requirement: review } = job;
    const verdict = isFlawed(this.#remoteOf(job).paths(candidate_commit))
      ? objectionTo(flawedFile(request_id))
      : { verdict: "approved", findings: [] };
    await this.#post(name, "verdict", {
      repository,
      request_id,
      base_commit,
      candidate_commit,
      target_ref,
      review,
      ...verdict,
    });
  }

  /** The code comes from the gate, as a real runner's does. If that fails, the lease runs out. */
  async #check(name, { repository, commit, requirement: check, attempt }, clone, dice) {
    const client = this.#site.world.as(name);
    const header = `http.extraHeader=Authorization: Bearer ${await client.token()}`;
    const fetch = [
      "-c",
      header,
      "fetch",
      "--no-auto-gc",
      `${client.url}git/${repository}.git`,
      `+${commit}:refs/${repository}`,
    ];
    const env = { ...GIT_ENV, GIT_DIR: clone.dir, GIT_TERMINAL_PROMPT: "0" };
    if (!(await promisify(execFile)("git", fetch, { env }).catch(() => false))) return;

    const result = passes(clone.paths(commit)) ? "passed" : "failed";
    if (result === "passed") this.passed.add(commit);
    const log = Buffer.from(`${commit} ${result}\n`.repeat(1000));
    const artifacts = dice.oneIn(3)
      ? [{ name: "log", sha256: await this.#insist(() => client.uploadArtifact(log)) }]
      : [];
    await this.#post(name, "evidence", { repository, commit, check, attempt, result, artifacts });
  }
}
