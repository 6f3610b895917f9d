import { GateError, messageOf } from "../errors.ts";
import { connectForge, type Forge } from "../forge/connect.ts";
import { ForgeError } from "../forge/error.ts";
import type { Config } from "../home/home.ts";
import type { Dispatcher } from "../jobs/dispatcher.ts";
import { extendLease } from "../jobs/leases.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Identity } from "../policy/identity.ts";
import type { Policy } from "../policy/schema.ts";
import type { CheckJob } from "../views/jobs.ts";
import { type Assignment, assignmentsOf, timesLost } from "./assignments.ts";

const REST_MS = { least: 1000, most: 300_000 };
/** How long a job whose workflow keeps getting lost is held, unless an operator stops it first. */
const SET_ASIDE_SECONDS = 86_400;

/** With no answer, or a server's error, the workflow may have started all the same. */
const mayHaveStarted = (error: unknown): boolean => error instanceof ForgeError && error.status >= 500;

/** Starts the workflows of one repository, under one policy. */
export class Starter {
  readonly #ledger: Ledger;
  readonly #dispatcher: Dispatcher;
  readonly #repository: string;
  readonly #policy: Policy;
  readonly #signal: AbortSignal;
  #forge?: Forge;
  /** After a failure, the time before which nothing is tried. */
  #restsUntil = 0;
  #rest = REST_MS.least;

  constructor(ledger: Ledger, dispatcher: Dispatcher, repository: string, policy: Policy, signal: AbortSignal) {
    this.#ledger = ledger;
    this.#dispatcher = dispatcher;
    this.#repository = repository;
    this.#policy = policy;
    this.#signal = signal;
  }

  /** Takes the next job of each dispatched check. Each lease beats the journal's pulse, which brings the next call. */
  async step(config: Config): Promise<void> {
    if (Date.now() < this.#restsUntil) return;
    try {
      for (const assignment of assignmentsOf(this.#policy, config.keyring)) await this.#takeNext(config, assignment);
    } catch (error) {
      const [repository, remedy] = [this.#repository, error instanceof GateError ? error.remedy : undefined];
      if (!this.#signal.aborted)
        this.#ledger.log.warn({ repository, error: messageOf(error), remedy }, "cannot start a workflow");
      this.#restsUntil = (error instanceof ForgeError && error.retryAt) || Date.now() + this.#rest;
      this.#rest = Math.min(this.#rest * 2, REST_MS.most);
    }
  }

  /** Only a lease that was taken in this very call is ever started, so no crash or change of leader starts one twice. */
  async #takeNext(config: Config, { check, workflow, runner }: Assignment): Promise<void> {
    const [ledger, repository, policy] = [this.#ledger, this.#repository, this.#policy];
    const { home, leadership, log } = ledger;
    this.#forge ??= await connectForge({
      home: home.dir,
      repository,
      policy,
      purpose: "dispatch",
      signal: this.#signal,
    });
    if (!leadership.isHeld()) return;
    const worker = { identity: runner, runnable: false, only: check };
    const job = await this.#dispatcher.claimIn(config, repository, worker);
    if (job?.kind !== "check") return;

    const about = { repository, check, commit: job.commit, job: job.id };
    if ((await timesLost(ledger.journal.reading(), job)) > policy.limits.retries) {
      const remedy = `Read the runs of ${workflow} on the forge. To try again, run: gate stop ${job.id} --reason TEXT`;
      log.error({ ...about, remedy }, "a workflow never reports, and is not started again");
      return this.#hold(runner, job, SET_ASIDE_SECONDS);
    }
    await start(this.#forge, workflow, policy.target, job).catch(async (error) => {
      if (!mayHaveStarted(error)) await this.#dispatcher.giveBack(runner, job.id);
      throw error;
    });
    this.#rest = REST_MS.least;
    log.info({ ...about, workflow }, "started a workflow");
    // Until now the lease was an ordinary one, so a start that is in doubt is soon tried again.
    await this.#hold(runner, job, job.check.timeout_seconds + home.settings.lease_seconds);
  }

  async #hold(runner: Identity, job: CheckJob, seconds: number): Promise<void> {
    const lease = await this.#dispatcher.leaseOf(runner, job.id);
    if (lease) await extendLease(this.#ledger, lease, seconds);
  }
}

/** Whoever can push can start a workflow with inputs of their own. So these only name a job, and hold no command. */
async function start({ octokit, repo }: Forge, workflow: string, ref: string, job: CheckJob): Promise<void> {
  const { id, repository, requirement: check, commit, attempt } = job;
  const inputs = { job: id, repository, check, commit, attempt: String(attempt) };
  await octokit.rest.actions.createWorkflowDispatch({ ...repo, workflow_id: workflow, ref, inputs });
}
