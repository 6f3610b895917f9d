import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as z from "zod";
import { sha256 } from "../../digest.ts";
import { GateError } from "../../errors.ts";
import { checkOut, KeptClones } from "../../git/checkout.ts";
import { Git } from "../../git/run.ts";
import { PAYLOADS } from "../../records/schemas.ts";
import { withScratch } from "../../sandbox/scratch.ts";
import { short } from "../../text.ts";
import type { CheckJob } from "../../views/jobs.ts";
import { resultOf, summaryOf } from "../../workers/evidence.ts";
import { deliver, persist } from "../../workers/jobs-retry.ts";
import { runCheck, unwritable } from "../../workers/runner.ts";
import type { Connection } from "../connect.ts";
import { EXIT, say } from "../output.ts";
import { sandboxFor, type WorkerOptions } from "../worker.ts";
import { connectAsJob } from "./connect.ts";

/** One check in three CI jobs. The first and last have the OIDC token and run no candidate code. The middle one has no token. */

/** What the gate passed to the workflow. */
interface Inputs extends Connection {
  repository: string;
  check: string;
  commit: string;
  attempt: number;
}

const [JOB, RESULT] = ["job.json", "result.json"];

/** How long a gate that is restarting is waited for. */
const PATIENCE_MS = 300_000;

/** The middle job says how the check went, and never which check or commit that was. */
const result = z.object(PAYLOADS.evidence.shape).pick({
  command: true,
  sandbox: true,
  result: true,
  exit_code: true,
  tests: true,
  failed_tests: true,
  problems: true,
  artifacts: true,
});

/** Gets a job's command and its commit, with no history, from the gate. */
export async function fetchJob(dir: string, inputs: Inputs & { job: string }): Promise<void> {
  const [client, patience] = [connectAsJob(inputs), AbortSignal.timeout(PATIENCE_MS)];
  const job = await persist(
    () => client.json<CheckJob>({ path: `/v1/jobs/${encodeURIComponent(inputs.job)}` }),
    patience,
  );
  const { repository, requirement: check, commit, attempt } = job;
  if (
    repository !== inputs.repository ||
    check !== inputs.check ||
    commit !== inputs.commit ||
    attempt !== inputs.attempt
  ) {
    const message = `That job is attempt ${attempt} at ${check} on ${short(commit)} of ${repository}, and the inputs say otherwise.`;
    throw new GateError("subject_mismatch", message, "Leave it to the gate to start this workflow.");
  }
  await new KeptClones(resolve(dir), client, { shallow: true }).holding(job);
  await writeFile(join(dir, JOB), JSON.stringify(job));
  say([`Fetched ${short(commit)} of ${repository}, for ${check}`]);
}

type Running = Pick<WorkerOptions, "sandbox"> & { read?: string[] };

/** Runs what `fetchJob` left in `from`. A check that fails is a result like any other, so this step still succeeds. */
export async function runJob(from: string, to: string, options: Running): Promise<void> {
  const job: CheckJob = JSON.parse(await readFile(join(from, JOB), "utf8"));
  const [dir, sandbox, { signal }] = [resolve(from), await sandboxFor(options), new AbortController()];
  await mkdir(to, { recursive: true });
  const keep = async (body: Buffer): Promise<string> => {
    await writeFile(join(to, sha256(body)), body);
    return sha256(body);
  };
  await withScratch(async (checkout) => {
    const observed = await checkOut(new Git(join(dir, `${job.repository}.git`)), job.commit, checkout).then(
      () => runCheck(job, checkout, { ...options, sandbox, dir, hide: [] }, signal),
      unwritable,
    );
    const outcome = { command: job.check.run, sandbox: sandbox.isolated, ...(await resultOf(observed, keep)) };
    await writeFile(join(to, RESULT), JSON.stringify(outcome));
    // The forge reads commands such as ::set-output in a job's log, so the candidate's output goes to the gate alone.
    say([`The check ${summaryOf(outcome)}`]);
  });
}

const unusable = (why: string): GateError =>
  new GateError("bad_input", `What the check's job handed on ${why}.`, "Nothing was recorded. Read that job's log.");

/** Signs what `runJob` left in `dir`, which candidate code may have had a hand in. */
export async function reportJob(dir: string, inputs: Inputs): Promise<void> {
  const [client, patience] = [connectAsJob(inputs), AbortSignal.timeout(PATIENCE_MS)];
  const outcome = await readFile(join(dir, RESULT), "utf8")
    .then((text) => result.parse(JSON.parse(text)))
    .catch(() => Promise.reject(unusable(`has no valid ${RESULT}`)));
  for (const { sha256: digest } of outcome.artifacts ?? []) {
    const body = await readFile(join(dir, digest));
    // Otherwise a link could have a secret of this job uploaded.
    if (sha256(body) !== digest) throw unusable(`has other content under the digest ${short(digest)}`);
    await persist(() => client.uploadArtifact(body), patience);
  }
  const { repository, commit, check, attempt } = inputs;
  await persist(() => client.gate(), patience);
  await deliver(client, "evidence", { ...outcome, repository, commit, check, attempt }, patience);
  say([`Recorded ${check} on ${short(commit)}, attempt ${attempt}: ${summaryOf(outcome)}`]);
  if (outcome.result === "failed") process.exitCode = EXIT.refused;
}
