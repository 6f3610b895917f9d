import type { Forge } from "../forge/connect.ts";
import { ForgeError } from "../forge/error.ts";
import type { Config } from "../home/home.ts";
import type { Dispatcher } from "../jobs/dispatcher.ts";
import { extendLease } from "../jobs/leases.ts";
import type { Identity } from "../policy/identity.ts";
import { connect, persist, rest, type Station } from "../relay/station.ts";
import type { CheckJob } from "../views/jobs.ts";
import { type Assignment, assignmentsOf, timesLost } from "./assignments.ts";

/** Workflows take seconds to start, so a busy journal need not be looked at on every beat. */
const PAUSE_MS = 50;
const LOOK_MS = 1000;
/** How long a job whose workflow keeps getting lost is held, unless an operator stops it first. */
const SET_ASIDE_SECONDS = 86_400;

/** With no answer, or a server's error, the workflow may have started all the same. */
const mayHaveStarted = (error: unknown): boolean => error instanceof ForgeError && error.status >= 500;

/** Starts the workflows of one repository. */
export class Starter {
  readonly #station: Station;
  readonly #dispatcher: Dispatcher;
  #forge?: Forge;

  constructor(station: Station, dispatcher: Dispatcher) {
    this.#station = station;
    this.#dispatcher = dispatcher;
  }

  /** Each pass takes the next job of each dispatched check. Each lease beats the journal's pulse, which brings another. */
  async run(): Promise<void> {
    const station = this.#station;
    const { ledger, policy, signal } = station;
    if (!Object.values(policy.checks).some(({ dispatch }) => dispatch)) return;
    await persist(station, "start a workflow", async () => {
      const [{ count }, config] = [ledger.journal.pulse, ledger.configs.last];
      for (const assignment of assignmentsOf(policy, config.keyring)) await this.#takeNext(config, assignment);
      await rest(station, PAUSE_MS);
      await ledger.journal.pulse.after(count, LOOK_MS, signal);
    });
  }

  /** Only a lease that was taken in this very call is ever started, so no crash or change of leader starts one twice. */
  async #takeNext(config: Config, { check, workflow, runner }: Assignment): Promise<void> {
    const { ledger, repository, policy } = this.#station;
    const { home, leadership, log } = ledger;
    this.#forge ??= await connect(this.#station, "dispatch");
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
    log.info({ ...about, workflow }, "started a workflow");
    // Until now the lease was an ordinary one, so a start that is in doubt is soon tried again.
    await this.#hold(runner, job, job.check.timeout_seconds + home.settings.lease_seconds);
  }

  async #hold(runner: Identity, job: CheckJob, seconds: number): Promise<void> {
    const lease = await this.#dispatcher.leaseOf(runner, job.id);
    if (lease) await extendLease(this.#station.ledger, lease, seconds);
  }
}

/** Whoever can push can start a workflow with inputs of their own. So these only name a job, and hold no command. */
async function start({ octokit, repo }: Forge, workflow: string, ref: string, job: CheckJob): Promise<void> {
  const { id, repository, requirement: check, commit, attempt } = job;
  const inputs = { job: id, repository, check, commit, attempt: String(attempt) };
  await octokit.rest.actions.createWorkflowDispatch({ ...repo, workflow_id: workflow, ref, inputs });
}
