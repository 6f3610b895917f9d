import { isSameWork } from "../jobs/offers.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import type { Identity } from "../policy/identity.ts";
import type { Keyring } from "../policy/keyring.ts";
import type { Policy } from "../policy/schema.ts";
import type { Job } from "../views/jobs.ts";

/** A check that a workflow runs, and the runner on whose behalf its jobs are claimed. */
export interface Assignment {
  check: string;
  workflow: string;
  runner: Identity;
}

/** Of several runners, the workflow is taken to be the one that an issuer speaks for. */
export const assignmentsOf = ({ checks }: Policy, keyring: Keyring): Assignment[] =>
  Object.entries(checks).flatMap(([check, { dispatch: workflow, runners }]) => {
    const listed = workflow ? keyring.listed(runners, "runner") : [];
    const runner = listed.find(({ oidc }) => oidc) ?? listed[0];
    return workflow && runner ? { check, workflow, runner } : [];
  });

/**
 * How often this work was started and ran out of time, since an operator last stopped it. Only a start that the forge
 * confirmed has a second lease, so an outage of the forge uses up no tries.
 */
export async function timesLost(reader: Reader, job: Job): Promise<number> {
  const entries = await reader.topics([topic.jobs(job.repository, job.commit)]);
  const leased = ofKind(entries, "lease").map((lease) => lease.job.id);
  const lapses = ofKind(entries, "lapse").filter((lapse) => isSameWork(lapse.job, job));
  return lapses
    .slice(lapses.findLastIndex(({ cause }) => cause === "stopped") + 1)
    .filter(({ cause, job: { id } }) => cause === "expired" && leased.indexOf(id) !== leased.lastIndexOf(id)).length;
}
