import type { Evaluation } from "../decide/evaluate.ts";
import { reviewsWanted } from "../decide/offers.ts";
import { isSuspended } from "../decide/standing.ts";
import type { Identity } from "../policy/identity.ts";
import { isListed } from "../policy/keyring.ts";
import { checkRuleOf } from "../policy/naming.ts";
import type { CheckRule } from "../policy/schema.ts";
import type { Role } from "../records/fields.ts";
import { sameSubject, subjectOf } from "../records/subject.ts";
import type { Job } from "../views/jobs.ts";
import type { Lease } from "./leases.ts";
import type { CheckWanted, Workload } from "./workload.ts";

export interface Worker {
  identity: Identity;
  /** It takes only checks whose policy gives a command. */
  runnable: boolean;
  /** It takes this one check alone. */
  only?: string;
  /** The id that it wants the job to have, so that it can hand back one whose reply it never got. */
  jobId?: string;
}

type Unleased<J> = J extends Job ? Omit<J, "id" | "expires_at"> : never;

export interface Offer {
  job: Unleased<Job>;
  /** How many workers may hold it at once. */
  seats: number;
}

export function isSameWork(a: Offer["job"], b: Offer["job"]): boolean {
  if (a.repository !== b.repository || a.commit !== b.commit || a.requirement !== b.requirement) return false;
  return a.kind === "review" && b.kind === "review" ? sameSubject(a, b) : a.attempt === b.attempt;
}

export function isFree({ job, seats }: Offer, leases: Lease[], { name }: Identity): boolean {
  const taken = leases.filter((lease) => isSameWork(lease.job, job));
  return taken.length < seats && taken.every(({ holder }) => holder !== name);
}

const acts = ({ situation }: Workload, { name, roles }: Identity, role: Role): boolean =>
  roles.includes(role) && !isSuspended(situation.authority.suspended, name, role);

/** The check's rule, if this worker may and will run it. */
export function ruleFor(
  workload: Workload,
  { identity, runnable, only }: Worker,
  check: string,
): CheckRule | undefined {
  if (only !== undefined && only !== check) return undefined;
  const rule = checkRuleOf(workload.situation.authority.policy, check);
  const isAble = rule && acts(workload, identity, "runner") && isListed(rule.runners, identity);
  return isAble && (!runnable || rule.run !== undefined) ? rule : undefined;
}

export function* checkOffers(workload: Workload, worker: Worker, needs: CheckWanted[]): Generator<Offer> {
  const { repository } = workload.situation;
  for (const { check: requirement, commit, attempt } of needs) {
    const rule = ruleFor(workload, worker, requirement);
    if (!rule) continue;
    const { run, reports, timeout_seconds, network } = rule;
    yield {
      job: {
        kind: "check",
        requirement,
        repository,
        commit,
        attempt,
        check: { run, reports, timeout_seconds, network },
      },
      seats: 1,
    };
  }
}

export function* reviewOffers(
  workload: Workload,
  { identity, only }: Worker,
  evaluations: Iterable<Evaluation>,
): Generator<Offer> {
  if (only !== undefined || !acts(workload, identity, "reviewer")) return;
  for (const evaluation of evaluations) {
    const subject = subjectOf(evaluation.dossier.proposal.payload);
    for (const { review: requirement, attempt, seats } of reviewsWanted(evaluation, identity)) {
      yield { job: { kind: "review", requirement, ...subject, commit: subject.candidate_commit, attempt }, seats };
    }
  }
}

/** Whether the work of a job that is under way can still make a difference. */
export function isStillWanted(workload: Workload, identity: Identity, job: Job): boolean {
  const worker = { identity, runnable: false };
  const { running, checks, files, situation } = workload;
  const offers =
    job.kind === "check"
      ? checkOffers(
          workload,
          worker,
          [...running.flatMap(({ needs }) => needs), ...checks].filter(({ commit }) => commit === job.commit),
        )
      : reviewOffers(
          workload,
          worker,
          files.filter(({ id }) => id === job.request_id).map((file) => file.under(situation.authority)),
        );
  return [...offers].some((offer) => isSameWork(offer.job, job));
}
