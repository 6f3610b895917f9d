import { GateError, messageOf } from "../../errors.ts";
import type { Fields } from "../../records/schemas.ts";
import { plural, short } from "../../text.ts";
import type { ReviewJob } from "../../views/jobs.ts";
import type { WorkerEvent } from "../jobs.ts";

export type ReviewerEvent =
  | WorkerEvent<ReviewJob>
  | { type: "reviewed"; job: ReviewJob; verdict: Fields<"verdict"> }
  /** The day's budget has no room for a review, so none is claimed. */
  | { type: "out_of_budget"; job?: undefined }
  | { type: "warning"; job?: undefined; message: string };

/** "approved, 2 findings, large-2, $0.41" */
export function summaryOf({
  verdict,
  findings,
  execution,
}: Pick<Fields<"verdict">, "verdict" | "findings" | "execution">): string {
  const { stop_cause, model_observed, cost_usd } = execution ?? {};
  const cost = cost_usd === undefined ? "cost unknown" : `$${cost_usd.toFixed(2)}`;
  const facts = [verdict, plural(findings.length, "finding"), model_observed ?? "model unknown", cost].join(", ");
  return stop_cause ? `${facts} (${stop_cause})` : facts;
}

function happening(event: ReviewerEvent): string {
  if (event.type === "reviewed") return summaryOf(event.verdict);
  if (event.type === "out_of_budget")
    return "The day's budget has no room for another review. It starts afresh at 00:00 UTC.";
  if (event.type === "warning") return event.message;
  if (event.type !== "fault") return event.type;
  return messageOf(event.error) + (event.error instanceof GateError ? `\n${event.error.remedy}` : "");
}

export function describeEvent(event: ReviewerEvent): string {
  const { job } = event;
  const about = job ? `${job.repository} ${job.request_id} ${short(job.commit)} ${job.requirement}: ` : "";
  return about + happening(event);
}
