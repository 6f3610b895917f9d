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

/** How often this work has run out of time since an operator last stopped it. */
export async function timesLost(reader: Reader, job: Job): Promise<number> {
  const causes = ofKind(await reader.topics([topic.jobs(job.repository, job.commit)]), "lapse")
    .filter((lapse) => isSameWork(lapse.job, job))
    .map(({ cause }) => cause);
  return causes.slice(causes.lastIndexOf("stopped") + 1).filter((cause) => cause === "expired").length;
}
