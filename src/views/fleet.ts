import * as z from "zod";

const tally = z.object({ raised: z.int(), fixed: z.int(), waived: z.int() });

const caught = z.object({
  repository: z.string(),
  request_id: z.string(),
  revision: z.int(),
  needs_person: z.boolean().describe("It would still have waited for a person's approval."),
});

const reviewer = z.object({
  name: z.string(),
  in_policy: z.boolean(),
  silent: z.boolean().describe("A policy names it, and it gave no verdict."),
  attempts: z.int().describe("Its verdicts, and the jobs that it let expire."),
  completed: z.int(),
  completion_rate: z.number().nullable(),
  stop_causes: z.array(z.object({ cause: z.string(), count: z.int() })),
  latency_ms: z
    .object({ median: z.number(), p95: z.number() })
    .nullable()
    .describe("Of completed reviews, where known."),
  cost_usd: z.number().nullable().describe("The sum of what is known."),
  cost_unknown: z.int().describe("The attempts that gave no cost."),
  models: z.array(z.string()).describe("Those that were observed to answer."),
  findings: tally,
  only_its: tally.describe("The findings that no other reviewer raised."),
  would_have_landed: z.array(caught).describe("The revisions that nothing but its objections held back."),
});

/** What each reviewer has cost and contributed. */
export const fleet = z.object({
  since: z.iso.datetime(),
  requests: z.int().describe("Those that are open, or were closed since then."),
  withheld: z.int().describe("Requests that are left out because the caller still owes them a review."),
  truncated: z.boolean().describe("The window holds more closed requests than are read. The oldest are left out."),
  reviewers: z.array(reviewer),
});

export type Tally = z.infer<typeof tally>;
export type Caught = z.infer<typeof caught>;
export type ReviewerFigures = z.infer<typeof reviewer>;
export type Fleet = z.infer<typeof fleet>;
