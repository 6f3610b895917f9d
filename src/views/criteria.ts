import * as z from "zod";

const charter = z.object({
  review: z.string(),
  shipped: z.boolean().describe("The home has no charter for this review, so the gate's own applies."),
  text: z.string(),
});

const standard = z.object({
  name: z.string().describe("Its file in the home."),
  paths: z.array(z.string()),
  text: z.string(),
});

/** What a repository's changes are reviewed against. */
export const criteria = z.object({
  charters: z.array(charter).describe("One for each of the policy's reviews that has any."),
  standards: z.array(standard),
});

export type Charter = z.infer<typeof charter>;
export type Standard = z.infer<typeof standard>;
export type Criteria = z.infer<typeof criteria>;
