import { sameSubject } from "../../records/subject.ts";
import type { Detail } from "../../views/detail.ts";
import type { ReviewJob } from "../../views/jobs.ts";
import { STOPS, type Stop } from "./report.ts";

const LASTING = (Object.keys(STOPS) as Stop["cause"][]).filter((cause) => cause !== "provider_unavailable");
const NOT_REPEATED = "not run again until gate retry. ";

/**
 * The gate offers an unfinished review again, in case another reviewer can finish it. Should it come back to this one,
 * the same packet would cost the same and fail alike, unless the cause was one that passes or someone asked for a retry.
 */
export function lastingStop({ verdicts, controls }: Detail, job: ReviewJob, reviewer: string): Stop | undefined {
  const last = verdicts.findLast(
    ({ signer, payload }) => signer === reviewer && payload.review === job.requirement && sameSubject(payload, job),
  );
  const said = last?.payload.execution?.stop_cause ?? "";
  const cause = LASTING.find((each) => said.startsWith(`${each}: `));
  const isRetried = controls.some(
    ({ at, payload }) => payload.action === "retry" && payload.requirement === job.requirement && last && at >= last.at,
  );
  if (!cause || isRetried) return undefined;
  return { cause, detail: NOT_REPEATED + said.slice(`${cause}: `.length).replace(NOT_REPEATED, "") };
}
