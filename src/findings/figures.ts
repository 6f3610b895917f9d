import type { Verdict } from "../decide/facts.ts";
import { isComplete } from "../decide/verdict-rule.ts";
import type { Cluster } from "../views/findings.ts";
import type { Caught, ReviewerFigures, Tally } from "../views/fleet.ts";
import type { Job } from "../views/jobs.ts";

/** A review job was claimed or renewed or, with a `cause`, ended without a verdict. */
interface JobEvent {
  seq: number;
  at: string;
  job: Job;
  holder: string;
  cause?: string;
}

/** One try at a review. What is absent is unknown. */
export interface Attempt {
  reviewer: string;
  /** Absent when it was completed. */
  stopCause?: string;
  /** It ended in a verdict, complete or not. */
  answered: boolean;
  ms?: number;
  usd?: number;
  model?: string;
}

/** What reviewers did on some requests, within a window. */
export interface Activity {
  attempts: Attempt[];
  findings: (Pick<Cluster, "state" | "waived"> & { raisers: string[]; shared: boolean })[];
  caught: (Caught & { reviewer: string })[];
}

function attemptOf({ signer, payload, at, seq }: Verdict, jobs: JobEvent[]): Attempt {
  const { execution, review, candidate_commit } = payload;
  const own = jobs.filter(
    (entry) =>
      entry.holder === signer &&
      entry.job.requirement === review &&
      entry.job.commit === candidate_commit &&
      entry.seq < seq,
  );
  // A heartbeat renews a lease under the same job id, so the first entry with that id is the claim.
  const claim = own.find(({ job }) => job.id === own.at(-1)?.job.id);
  return {
    reviewer: signer,
    stopCause: isComplete(payload) ? undefined : (execution?.stop_cause?.split(":")[0] ?? "unknown"),
    answered: true,
    ms: execution?.duration_ms ?? (claim && Date.parse(at) - Date.parse(claim.at)),
    usd: execution?.cost_usd,
    model: execution?.model_observed,
  };
}

/** A job that was handed back, or that an operator stopped, is not held against its reviewer. */
export const attemptsOf = (verdicts: Verdict[], jobs: JobEvent[], since: string): Attempt[] => [
  ...verdicts.filter(({ at }) => at >= since).map((verdict) => attemptOf(verdict, jobs)),
  ...jobs
    .filter((entry) => entry.cause === "expired" && entry.at >= since)
    .map(({ holder }) => ({ reviewer: holder, stopCause: "lease_expired", answered: false })),
];

const tallyOf = (findings: Activity["findings"]): Tally => ({
  raised: findings.length,
  fixed: findings.filter(({ state }) => state === "fixed").length,
  waived: findings.filter(({ waived }) => waived).length,
});

function latencyOf(completed: Attempt[]): ReviewerFigures["latency_ms"] {
  const times = completed.flatMap(({ ms }) => ms ?? []).sort((a, b) => a - b);
  const at = (share: number): number => times[Math.ceil(share * times.length) - 1] as number;
  return times.length > 0 ? { median: at(0.5), p95: at(0.95) } : null;
}

function stopCausesOf(attempts: Attempt[]): ReviewerFigures["stop_causes"] {
  const counts = new Map<string, number>();
  for (const cause of attempts.flatMap(({ stopCause }) => stopCause ?? []))
    counts.set(cause, (counts.get(cause) ?? 0) + 1);
  return [...counts].map(([cause, count]) => ({ cause, count })).sort((a, b) => b.count - a.count);
}

export function figuresOf(name: string, in_policy: boolean, activity: Activity): ReviewerFigures {
  const attempts = activity.attempts.filter(({ reviewer }) => reviewer === name);
  const completed = attempts.filter(({ stopCause }) => stopCause === undefined);
  const costs = attempts.flatMap(({ usd }) => usd ?? []);
  const findings = activity.findings.filter(({ raisers }) => raisers.includes(name));
  return {
    name,
    in_policy,
    silent: in_policy && !attempts.some(({ answered }) => answered),
    attempts: attempts.length,
    completed: completed.length,
    completion_rate: attempts.length > 0 ? completed.length / attempts.length : null,
    stop_causes: stopCausesOf(attempts),
    latency_ms: latencyOf(completed),
    cost_usd: costs.length > 0 ? costs.reduce((sum, usd) => sum + usd) : null,
    cost_unknown: attempts.length - costs.length,
    models: [...new Set(attempts.flatMap(({ model }) => model ?? []))].sort(),
    findings: tallyOf(findings),
    only_its: tallyOf(findings.filter(({ shared }) => !shared)),
    would_have_landed: activity.caught.flatMap(({ reviewer, ...caught }) => (reviewer === name ? caught : [])),
  };
}
