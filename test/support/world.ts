import { expect } from "vitest";
import { Home } from "../../src/home/home.ts";
import { openDatabase } from "../../src/journal/database.ts";
import { serveGit } from "./git-server.ts";
import { eventually } from "./processes.ts";
import { MAIN, numbered } from "./repo.ts";
import { REPOSITORY, Stage } from "./stage.ts";

export { CAST, GATE_ID, POLICY, REPOSITORY } from "./stage.ts";

export const finding = (fields = {}) => ({
  severity: "high",
  path: "src/ledger.ts",
  claim: "A refund is booked twice.",
  evidence: "Both branches call book().",
  ...fields,
});

/** Asserts that a call is refused with this code, a reason and a remedy. Returns the error. */
export async function refused(call, code) {
  const error = await call.then(
    (value) => expect.fail(`expected ${code}, but it was accepted: ${JSON.stringify(value)}`),
    (thrown) => thrown,
  );
  expect({ code: error.code, message: error.message }).toEqual({ code, message: expect.stringMatching(/\w/) });
  expect(error.remedy).toMatch(/\w/);
  return error;
}

/** What the cast does, in the words of a scenario. Each act returns its record's id, or throws the refusal. */
export class World extends Stage {
  #count = 0;

  tip = () => this.remote.tip();

  /** Pushes a commit to a builder's lane. The change is not yet proposed. */
  push(files, options = {}) {
    const number = ++this.#count;
    const {
      by = "ada",
      id = `change-${number}`,
      base = this.tip(),
      parents = [base],
      ref = `refs/heads/agents/${by}/${id}`,
    } = options;
    const candidate = this.remote.commit(
      ref,
      parents,
      files ?? { "src/ledger.ts": numbered(30, { 10: `edit ${number}` }) },
    );
    const subject = {
      repository: REPOSITORY,
      request_id: id,
      base_commit: base,
      candidate_commit: candidate,
      target_ref: MAIN,
    };
    return { by, id, ref, base, candidate, subject };
  }

  post = async (name, kind, fields) => (await this.as(name).post(kind, fields)).id;
  submit = (change, { as = change.by, ...fields } = {}) =>
    this.post(as, "proposal", { ...change.subject, source_ref: change.ref, title: `Title of ${change.id}`, ...fields });
  review = (change, { as = "rita", ...fields } = {}) =>
    this.post(as, "verdict", {
      ...change.subject,
      review: "correctness",
      verdict: "approved",
      findings: [],
      ...fields,
    });
  object = (change, fields) => this.review(change, { verdict: "changes_requested", findings: [finding()], ...fields });
  attest = (commit, { as = "ci", ...fields } = {}) =>
    this.post(as, "evidence", { repository: REPOSITORY, commit, check: "unit", result: "passed", ...fields });
  approve = (change, { as = "maya", ...fields } = {}) =>
    this.post(as, "approval", { ...change.subject, decision: "approved", ...fields });
  reject = (change, fields) => this.approve(change, { decision: "rejected", ...fields });
  waive = (change, record_id, { as = "maya" } = {}) =>
    this.post(as, "waiver", { ...change.subject, record_id, reason: "Checked by hand." });
  control = (action, { as = "maya", ...fields } = {}) =>
    this.post(as, "control", { action, reason: "For the test.", ...fields });
  withdraw = (change, as = change.by) =>
    this.control("withdraw", { as, repository: REPOSITORY, request_id: change.id });
  retry = (change, requirement, as = change.by) =>
    this.control("retry", { as, repository: REPOSITORY, request_id: change.id, requirement });

  async propose(files, options) {
    const change = this.push(files, options);
    await this.submit(change);
    return change;
  }

  /** Proposes a change, with all that the default policy asks of a routine one. */
  async ready(files, options) {
    return this.satisfy(await this.propose(files, options));
  }

  async satisfy(change) {
    await this.attest(change.candidate);
    await this.review(change);
    return change;
  }

  status = (change, { as = "maya", wait } = {}) => this.as(as).status(change.subject, { wait });

  /** Waits for the change to be promoted, and returns its commit on the target. */
  async lands(change) {
    const isPromoted = async () => (await this.status(change, { wait: 1 })).promoted_commit;
    const commit = await eventually(
      isPromoted,
      async () => `not promoted: ${JSON.stringify(await this.status(change))}`,
    );
    this.remote.git(["merge-base", "--is-ancestor", commit, MAIN]);
    return commit;
  }

  /** Waits for the change to be held with this code, checks that it is off the target, and returns the condition. */
  async held(change, code) {
    const find = async () => (await this.status(change)).conditions.find((condition) => condition.code === code);
    const condition = await eventually(
      find,
      async () => `not held by ${code}: ${JSON.stringify(await this.status(change))}`,
    );
    expect(condition).toMatchObject({ reason: expect.stringMatching(/\w/), remedy: expect.stringMatching(/\w/) });
    expect(this.remote.git(["rev-list", `${MAIN}..${change.candidate}`])).not.toBe("");
    return condition;
  }

  /** The codes of what is unmet now. */
  blockers = async (change) => (await this.status(change)).conditions.flatMap(({ code }) => code ?? []);

  /** Every entry of the journal, as stored. */
  async journal() {
    return (await this.sql((db) => db("journal").orderBy("seq").pluck("line"))).map((line) => JSON.parse(line));
  }

  /** Works on the gate's database directly, as someone who has broken into it would. */
  async sql(work) {
    const database = await openDatabase(this.home, new Home(this.home).settings.database);
    return Promise.resolve(work(database.knex, database)).finally(() => database.knex.destroy());
  }
}

/**
 * A running gate with one repository. `policy` replaces parts of the default one.
 * Options: `settings` for gate.yaml; `http` to serve the remote over HTTP, as `world.server`; `start: false`.
 */
export async function createWorld(policy = {}, { settings, http, start = true } = {}) {
  const world = new World(settings);
  if (http) {
    world.server = await serveGit(world.dir, http === true ? {} : http);
    world.remoteUrl = `${world.server.url}/remote.git`;
  }
  world.setPolicy(policy);
  if (start) await world.start();
  return world;
}
