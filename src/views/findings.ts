import * as z from "zod";
import { finding, subject } from "../records/schemas.ts";

/** What one reviewer last said of a finding, in its own words. `path` and `lines` are those of its revision. */
const voice = z.object({
  ...finding.shape,
  reviewer: z.string(),
  review: z.string(),
  verdict: z.string().describe("The id of the record."),
  request_id: z.string(),
  revision: z.int().optional().describe("Absent when it was said of the same content in another request."),
  cleared_in: z.int().optional().describe("The revision in which this reviewer no longer found it."),
});

/** One finding, whoever raised it and on whichever revision. */
const cluster = z.object({
  id: z.string().describe("The same in every revision of the request."),
  state: z.enum(["new", "open", "fixed"]),
  severity: finding.shape.severity.describe("The gravest that a reviewer still gives it."),
  path: z.string().describe("Where it is in this revision."),
  lines: z.string().optional(),
  claim: z.string(),
  blocks: z.boolean(),
  objections: z.array(z.string()).describe("The verdicts through which it blocks. A waiver names one."),
  waived: z.boolean().describe("It would block, but for a waiver."),
  on_changed_line: z.boolean().describe("Its lines meet those that this revision adds or alters."),
  first_revision: z.int(),
  fixed_in: z.int().optional(),
  disputed: z
    .boolean()
    .describe(
      "One reviewer holds it critical or high, and another holds it minor or fixed, or approved the same review.",
    ),
  not_raised_by: z.array(z.string()).describe("Those who finished a review of this revision without raising it."),
  not_rechecked_by: z.array(z.string()).describe("Those who raised it earlier and have not answered on this revision."),
  voices: z.array(voice),
});

const answer = z.object({
  review: z.string(),
  reviewer: z.string(),
  answer: z.enum(["approved", "objected", "incomplete", "none", "hidden"]),
  awaited: z.boolean().describe("The gate may still ask this reviewer."),
  verdict: z.string().optional(),
  model: z.string().optional(),
  stop_cause: z.string().optional(),
});

/** What reviewers have found in one revision. It presents the verdicts, and decides nothing. */
export const findingsReport = z.object({
  ...subject.shape,
  revision: z.int(),
  all_in: z.boolean().describe("No reviewer is awaited, so showing this report can sway none."),
  blind: z.literal(true).optional().describe("Others' verdicts are left out until the caller has given its own."),
  reviewers: z.array(answer),
  findings: z.array(cluster).describe("What blocks comes first, and what is fixed last."),
});

export type Voice = z.infer<typeof voice>;
export type Cluster = z.infer<typeof cluster>;
export type Answer = z.infer<typeof answer>;
export type FindingsReport = z.infer<typeof findingsReport>;
