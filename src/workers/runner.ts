import type { GateClient } from "../client/client.ts";
import { GateError } from "../errors.ts";
import { KeptClones } from "../git/checkout.ts";
import { existingReports } from "../reports/find.ts";
import { toLine } from "../reports/outcome.ts";
import { type Reports, readReports } from "../reports/read.ts";
import { withScratch } from "../sandbox/scratch.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { CheckJob } from "../views/jobs.ts";
import { type Evidence, type Observed, resultOf } from "./evidence.ts";
import { startWorker, type Worker, type WorkerEvent } from "./jobs.ts";
import { deliver, persist } from "./jobs-retry.ts";

export type RunnerEvent = WorkerEvent<CheckJob> | { type: "attested"; job: CheckJob; evidence: Evidence };

export interface RunnerOptions {
  client: GateClient;
  /** `await openSandbox()`, or `noSandbox`. */
  sandbox: Sandbox;
  /** Where the clones are kept between jobs. */
  dir: string;
  /** Secrets to hide even if they lie among the system's programs: the runner's key, the gate's home. */
  hide: string[];
  parallel?: number;
  /** More that checks may read, and variables for them. */
  read?: string[];
  env?: Record<string, string>;
  onEvent(event: RunnerEvent): void;
}

const unfinished = (problem: string): Reports => ({ failed_tests: [], problems: [toLine(problem)], files: [] });

export async function runCheck(
  { check }: Pick<CheckJob, "check">,
  cwd: string,
  options: Pick<RunnerOptions, "sandbox" | "dir" | "hide" | "read" | "env">,
  signal: AbortSignal,
): Promise<Observed> {
  const { run, reports, network, timeout_seconds } = check;
  if (!run) throw new GateError("config_invalid", "The check has no command.", "Add run to it in the policy.");
  const before = await existingReports(reports, cwd, { confined: true });
  const {
    exitCode,
    timedOut,
    stdout: log,
  } = await options.sandbox.run({
    argv: ["sh", "-c", run],
    cwd,
    env: { CI: "true", LANG: "C.UTF-8", ...options.env },
    read: options.read,
    write: [cwd],
    hide: [options.dir, ...options.hide],
    network,
    mergeOutput: true,
    timeoutSeconds: timeout_seconds,
    signal,
  });
  if (timedOut)
    return { log, reports: unfinished(`The command was stopped at its time limit of ${timeout_seconds} s`) };
  return { exitCode, log, reports: await readReports(reports, cwd, { confined: true, before }) };
}

/** A tree that no runner could write fails the check. Any other trouble is this runner's, and is no evidence. */
export function unwritable(error: unknown): Observed {
  if (error instanceof GateError && error.code === "object_invalid") return { reports: unfinished(error.message) };
  throw error;
}

/** Claims check jobs, runs each in a disposable checkout, and signs what it saw. */
export function startRunner(options: RunnerOptions): Worker {
  const { client, sandbox, dir, parallel = 1, onEvent } = options;
  const clones = new KeptClones(dir, client);

  const work = (job: CheckJob, signal: AbortSignal): Promise<void> =>
    withScratch(async (checkout) => {
      const { repository, commit, requirement: check, attempt } = job;
      const observed = await clones
        .checkout(job, checkout, signal)
        .then(() => runCheck(job, checkout, options, signal), unwritable);
      const result = await resultOf(observed, (body) => persist(() => client.uploadArtifact(body), signal));
      const evidence = {
        repository,
        commit,
        check,
        attempt,
        command: job.check.run,
        sandbox: sandbox.isolated,
        ...result,
      };
      await deliver(client, "evidence", evidence, signal);
      onEvent({ type: "attested", job, evidence });
    });

  return startWorker({ client, kind: "check", parallel, work, onEvent });
}
