import { randomUUID } from "node:crypto";
import { messageOf } from "../errors.ts";
import type { Config } from "../home/home.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Identity } from "../policy/identity.ts";
import { mayRead } from "../policy/keyring.ts";
import { startRun } from "../queue/start-run.ts";
import { Serial } from "../turns.ts";
import type { Heartbeat, Job } from "../views/jobs.ts";
import { endLease, extendLease, type Lease, leaseEnd, leasesOf, leasesOn } from "./leases.ts";
import { checkOffers, isFree, isStillWanted, type Offer, reviewOffers, ruleFor, type Worker } from "./offers.ts";
import { type Workload, Workloads } from "./workload.ts";

/** Where in the journal the oldest change in line became ready. Candidates proposed before that are tested first. */
function readySince({ lineup }: Workload): number {
  const [oldest] = lineup?.waiting.values() ?? [];
  if (!oldest) return Infinity;
  const { evidence, verdicts, approvals } = oldest.file.dossier;
  return [...evidence, ...verdicts, ...approvals].reduce((latest, { seq }) => Math.max(latest, seq), 0);
}

/** Hands each job to exactly one eligible worker. Jobs are derived from the journal; only their leases are stored. */
export class Dispatcher {
  readonly workloads: Workloads;
  readonly #ledger: Ledger;
  readonly #turns = new Map<string, Serial>();
  #lastServed = "";

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.workloads = new Workloads(ledger);
  }

  /** Repositories take turns, so that a busy one does not keep a shared worker from the rest. */
  async claim(config: Config, worker: Worker): Promise<Job | undefined> {
    const names = [...config.policies].filter(([, policy]) => mayRead(policy, worker.identity)).map(([name]) => name);
    const next = names.indexOf(this.#lastServed) + 1;
    for (const repository of [...names.slice(next), ...names.slice(0, next)]) {
      const job = await this.claimIn(config, repository, worker);
      if (!job) continue;
      this.#lastServed = repository;
      return job;
    }
    return undefined;
  }

  claimIn(config: Config, repository: string, worker: Worker): Promise<Job | undefined> {
    const turn = this.#turns.get(repository) ?? new Serial();
    this.#turns.set(repository, turn);
    return turn.run(() => this.#findIn(config, repository, worker));
  }

  /** Extends the lease once a third of it has gone, so that frequent heartbeats do not fill the journal. */
  async heartbeat(config: Config, identity: Identity, id: string): Promise<Heartbeat> {
    const lease = await this.leaseOf(identity, id);
    const workload = lease && (await this.workloads.of(config, lease.job.repository));
    if (!lease || !workload || !isStillWanted(workload, identity, lease.job)) {
      return { cancelled: true, expires_at: lease?.job.expires_at ?? null };
    }
    const secondsLeft = (Date.parse(lease.job.expires_at) - Date.now()) / 1000;
    if (secondsLeft < this.#ledger.home.settings.lease_seconds * (2 / 3)) await extendLease(this.#ledger, lease);
    const held = await this.leaseOf(identity, id);
    return { cancelled: !held, expires_at: held?.job.expires_at ?? null };
  }

  async giveBack(identity: Identity, id: string): Promise<void> {
    const lease = await this.leaseOf(identity, id);
    if (lease) await endLease(this.#ledger, lease, "returned");
  }

  async leaseOf({ name }: Identity, id: string): Promise<Lease | undefined> {
    return (await leasesOf(this.#ledger)).find(({ job, holder }) => job.id === id && holder === name);
  }

  async #findIn(config: Config, repository: string, worker: Worker): Promise<Job | undefined> {
    for (;;) {
      const workload = await this.workloads.of(config, repository);
      if (!workload) return undefined;
      const { situation, running, checks, files } = workload;
      const since = readySince(workload);
      const first = [...running.flatMap(({ needs }) => needs), ...checks.filter(({ seq }) => seq < since)];
      const job = await this.#take(worker, checkOffers(workload, worker, first));
      if (job) return job;
      if (await this.#startRun(workload, worker)) continue;
      const reviewable = workload.isBacklogged ? [] : files.map((file) => file.under(situation.authority));
      return (
        (await this.#take(worker, checkOffers(workload, worker, checks))) ??
        this.#take(worker, reviewOffers(workload, worker, reviewable))
      );
    }
  }

  async #startRun(workload: Workload, worker: Worker): Promise<boolean> {
    const { situation, lineup, reading, isQueueOpen } = workload;
    if (!lineup || !isQueueOpen || !worker.identity.roles.includes("runner")) return false;
    const isWelcome = (checks: string[]): boolean => checks.some((check) => ruleFor(workload, worker, check));
    return startRun(this.#ledger, { ...situation, lineup, reading }, isWelcome).catch((error) => {
      // One repository's trouble must not keep a worker from the others.
      this.#ledger.log.warn({ repository: situation.repository, error: messageOf(error) }, "cannot start a run");
      return false;
    });
  }

  async #take({ identity, jobId }: Worker, offers: Iterable<Offer>): Promise<Job | undefined> {
    const ledger = this.#ledger;
    const leases = await leasesOf(ledger);
    // An operator stops a job by its id, so no two may share one.
    const id = jobId === undefined || leases.some(({ job }) => job.id === jobId) ? randomUUID() : jobId;
    for (const offer of offers) {
      if (!isFree(offer, leases, identity)) continue;
      const job: Job = { id, ...offer.job, expires_at: leaseEnd(ledger) };
      const outcome = await ledger.journal.decide(async (reading) =>
        isFree(offer, await leasesOn(ledger, reading, job), identity)
          ? [{ kind: "lease", job, holder: identity.name }]
          : [],
      );
      if (outcome === "appended") return job;
    }
    return undefined;
  }
}
