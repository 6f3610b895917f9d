import * as z from "zod";
import type { GateClient } from "../client/client.ts";
import { fetchPacket } from "../client/packet.ts";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { digest, line } from "../records/fields.ts";
import { subjectOf } from "../records/subject.ts";
import { writtenFinding } from "../review/answer.ts";
import { verdictFields } from "../review/verdict.ts";
import type { Desk } from "./desk.ts";
import { waitSeconds } from "./reading.ts";
import { type Tool, tool } from "./tool.ts";

const ofJob = z.strictObject({ job_id: line.describe("The id that claim returned.") });

const answer = ofJob.extend({
  findings: z.array(writtenFinding).max(LIMITS.findings).describe("Empty when you found nothing."),
  resolves: z.array(digest).optional().describe("Your earlier objections that this revision answers, from the packet."),
  incomplete: line.optional().describe("Why you could not finish, if you could not."),
  model: line.optional().describe("The model that you are, if you know it."),
});

async function giveVerdict(
  client: GateClient,
  desk: Desk,
  { job_id, model, ...said }: z.infer<typeof answer>,
): Promise<object> {
  const held = desk.held(job_id);
  const { job, packet, claimedAt } = held;
  // The verdict records the packet's digest, as a statement of what the reviewer saw.
  if (!packet)
    throw new GateError("usage", "You have not read this job's packet.", "Call packet, and review it first.");
  const { id, record } = await client.post("verdict", {
    ...subjectOf(job),
    review: job.requirement,
    ...verdictFields(packet, said),
    execution: {
      state: said.incomplete ? "failed" : "completed",
      stop_cause: said.incomplete,
      model_observed: model,
      duration_ms: Date.now() - claimedAt,
    },
  });
  desk.finish(held);
  return { id, ...subjectOf(job), review: record.review, verdict: record.verdict };
}

export const reviewingTools = (client: GateClient, desk: Desk): Tool[] => [
  tool(
    "claim",
    {
      description:
        "Take one review job, or get back the one that you hold. job is null when there is none. It stays yours for up to an hour, until you call verdict.",
      input: z.strictObject({ seconds: waitSeconds(0) }),
      effect: "adds",
    },
    async ({ seconds }, signal) => ({ job: (await desk.claim(seconds, signal)) ?? null }),
  ),
  tool(
    "packet",
    {
      description: "All that a job's review rests on: the charter, the standards, the evidence and the diff.",
      input: ofJob,
      effect: "reads",
    },
    async ({ job_id }) => {
      const held = desk.held(job_id);
      held.packet ??= await fetchPacket(client, held.job);
      return held.packet.text;
    },
  ),
  tool(
    "verdict",
    {
      description:
        "Sign your review of a job whose packet you have read. The verdict follows from the findings: a critical or high one in the change requests changes, and otherwise it approves.",
      input: answer,
      effect: "ends",
    },
    (input) => giveVerdict(client, desk, input),
  ),
];
