import * as z from "zod";
import { commit, role } from "../records/fields.ts";
import { gateKeys } from "./gate-keys.ts";

/** Saved to a file, this is all that an auditor has to trust. */
export const gate = z.object({ id: z.string(), keys: gateKeys });

const repository = z.object({
  name: z.string(),
  remote: z.string(),
  target_ref: z.string(),
  landing: z.enum(["fast-forward", "queue"]),
  tip: commit.nullable().describe("Where the promoter last saw the target."),
  holds: z
    .array(z.object({ code: z.string(), reason: z.string(), remedy: z.string() }))
    .describe("What stops every landing here: a freeze, an invalid policy, trouble with the remote."),
  lane: z.string().nullable().describe("The caller's own, as a builder."),
  reviews: z.array(z.string()).describe("Those that the caller may give."),
  checks: z
    .array(z.object({ name: z.string(), run: z.string().optional(), reports: z.array(z.string()) }))
    .describe("All of the policy's."),
});

/** The caller, and the repositories that it may read. */
export const me = z.object({
  name: z.string(),
  kind: z.enum(["agent", "service", "human"]),
  roles: z.array(role),
  repositories: z.array(repository),
});

export const accepted = z.object({ id: z.string() });

/** RFC 9457. */
export const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  remedy: z.string(),
});

export type GateInfo = z.infer<typeof gate>;
export type Me = z.infer<typeof me>;
export type RepositoryView = z.infer<typeof repository>;
export type Accepted = z.infer<typeof accepted>;
export type ProblemBody = z.infer<typeof problem>;
