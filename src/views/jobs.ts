import * as z from "zod";
import { commit } from "../records/fields.ts";
import { subject } from "../records/schemas.ts";

const common = {
  id: z.string(),
  requirement: z.string(),
  repository: z.string(),
  commit,
  attempt: z.int(),
  expires_at: z.iso.datetime().describe("The job is offered again after this time, unless a heartbeat extends it."),
};

const checkJob = z.object({
  ...common,
  kind: z.literal("check"),
  check: z.object({
    run: z.string().optional(),
    reports: z.array(z.string()),
    timeout_seconds: z.int(),
    network: z.array(z.string()),
  }),
});

const reviewJob = z.object({ ...subject.shape, ...common, kind: z.literal("review") });

export const job = z.discriminatedUnion("kind", [checkJob, reviewJob]);

export const heartbeat = z.object({
  cancelled: z.boolean().describe("The work is no longer wanted. A result is still accepted."),
  expires_at: z.iso.datetime().nullable(),
});

/** A repository's merge queue. */
export const queue = z.object({
  tip: commit.nullable(),
  target_red: z.array(z.string()).describe("The checks that fail on the tip itself."),
  line: z.array(z.object({ request_id: z.string(), title: z.string(), builder: z.string(), why: z.string() })),
  running: z.array(
    z.object({
      commit,
      requests: z.array(z.string()),
      checks: z.array(z.string()),
      runners: z.array(z.string()),
      started_at: z.iso.datetime(),
    }),
  ),
  jobs: z
    .array(
      z.object({
        id: z.string(),
        kind: z.enum(["check", "review"]),
        requirement: z.string(),
        commit,
        holder: z.string(),
      }),
    )
    .describe("Every job that a worker holds, in the queue or not."),
});

export type Job = z.infer<typeof job>;
export type CheckJob = z.infer<typeof checkJob>;
export type ReviewJob = z.infer<typeof reviewJob>;
export type Heartbeat = z.infer<typeof heartbeat>;
export type Queue = z.infer<typeof queue>;
