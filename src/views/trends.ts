import * as z from "zod";

const reviewer = z.object({
  name: z.string(),
  verdicts: z.int(),
  unfinished: z.int().describe("Verdicts that were incomplete, failed or timed out."),
  unpriced: z.int().describe("Verdicts that declared no cost."),
  cost_usd: z.number().describe("As the reviewer declared it."),
});

/** Figures for the requests that closed most recently. */
export const trends = z.object({
  requests: z.int().describe("How many requests the figures cover."),
  landed: z
    .array(z.object({ request_id: z.string(), at: z.iso.datetime(), seconds: z.number() }))
    .describe("Oldest first, each with the time from its first proposal to its receipt."),
  reviewers: z.array(reviewer).describe("The dearest first."),
});

export type Trends = z.infer<typeof trends>;
export type ReviewerTrend = z.infer<typeof reviewer>;
