import { setMaxListeners } from "node:events";
import type { GateClient } from "../client/client.ts";
import type { Job } from "../views/jobs.ts";
import { BackOff, isTransient, pause } from "./jobs-retry.ts";

const CLAIM_WAIT_SECONDS = 30;
const LONGEST_HEARTBEAT_SECONDS = 10;

export type WorkerEvent<J extends Job = Job> =
  | { type: "claimed" | "cancelled"; job: J }
  /** The worker's own trouble or the gate's, never the change's. It will try again. */
  | { type: "fault"; job?: J; error: unknown };

export interface WorkerOptions<J extends Job> {
  client: GateClient;
  kind: J["kind"];
  parallel: number;
  /** Does a job and posts its record, or throws to have it offered again. `signal` says that it is no longer wanted. */
  work(job: J, signal: AbortSignal): Promise<void>;
  /** Holds back the next claim, for as long as the worker could not do the job. */
  ready?(signal: AbortSignal): Promise<void>;
  onEvent(event: WorkerEvent<J>): void;
}

export interface Worker {
  /** Resolves once the worker has been drained or stopped, and has no job left. */
  readonly done: Promise<void>;
  /** Claims no more, and finishes the jobs in hand. */
  drain(): Promise<void>;
  /** Claims no more, and hands back the jobs in hand. */
  stop(): Promise<void>;
}

/** Keeps a job's lease until `signal`, or until the gate withdraws the job. A gate that is away withdraws nothing. */
export async function holdLease(client: GateClient, job: Job, signal: AbortSignal): Promise<void> {
  const leaseSeconds = (Date.parse(job.expires_at) - Date.now()) / 1000;
  const wait = Math.max(1, Math.min(Math.floor(leaseSeconds / 3), LONGEST_HEARTBEAT_SECONDS));
  while (!signal.aborted) {
    const atMostOnceASecond = pause(1000, signal);
    const withdrawn = await client.heartbeat(job, { wait, signal }).then(
      ({ cancelled }) => cancelled,
      (error) => !isTransient(error),
    );
    if (withdrawn) return;
    await atMostOnceASecond;
  }
}

async function doJob<J extends Job>(job: J, options: WorkerOptions<J>, stopped: AbortSignal): Promise<void> {
  const { client, kind, work, onEvent } = options;
  const ended = new AbortController();
  const end = (): void => ended.abort();
  stopped.addEventListener("abort", end);
  const lease = holdLease(client, job, ended.signal).then(end);
  try {
    stopped.throwIfAborted();
    if (job.kind !== kind) throw new Error(`This worker does ${kind} jobs, and its key was given a ${job.kind} job.`);
    await work(job, ended.signal);
  } catch (error) {
    const cancelled = ended.signal.aborted;
    // Should this fail, the lease runs out, with the same effect.
    await client.giveBack(job).catch(() => {});
    if (!cancelled) throw error;
    onEvent({ type: "cancelled", job });
  } finally {
    stopped.removeEventListener("abort", end);
    end();
    await lease;
  }
}

/** Claims and does jobs until told otherwise. No fault ends it: the gate may restart, or enable its key again. */
export function startWorker<J extends Job>(options: WorkerOptions<J>): Worker {
  const { client, kind, parallel, onEvent } = options;
  const draining = new AbortController();
  const stopping = new AbortController();
  setMaxListeners(0, draining.signal, stopping.signal);

  async function runSlot(): Promise<void> {
    const { signal } = draining;
    const backOff = new BackOff();
    while (!signal.aborted) {
      let job: J | undefined;
      try {
        await options.ready?.(signal);
        const runnable = kind === "check" || undefined;
        job = (await client.claim({ wait: CLAIM_WAIT_SECONDS, runnable, signal })) as J | undefined;
        if (job) {
          onEvent({ type: "claimed", job });
          await doJob(job, options, stopping.signal);
        }
        backOff.reset();
      } catch (error) {
        if (job || !signal.aborted) onEvent({ type: "fault", job, error });
        await backOff.wait(signal);
      }
    }
  }

  const done = Promise.all(Array.from({ length: parallel }, runSlot)).then(() => {});
  return {
    done,
    drain() {
      draining.abort();
      return done;
    },
    stop() {
      draining.abort();
      stopping.abort();
      return done;
    },
  };
}
