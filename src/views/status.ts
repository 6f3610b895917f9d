import * as z from "zod";
import { commit, role } from "../records/fields.ts";
import { subject } from "../records/schemas.ts";

export const CONDITION_CODES = {
  check_missing: "waiting",
  review_missing: "waiting",
  approval_missing: "waiting",
  depends_on: "waiting",
  frozen: "waiting",
  remote_unavailable: "waiting",
  push_refused: "waiting",
  config_invalid: "waiting",
  storage_unavailable: "waiting",
  internal_error: "waiting",
  check_failed: "failed",
  changes_requested: "failed",
  review_incomplete: "failed",
  rejected: "failed",
  conflict: "failed",
  artifact_missing: "failed",
  not_permitted: "failed",
  identity_disabled: "failed",
  target_not_allowed: "failed",
  outside_lane: "failed",
  task_invalid: "failed",
  already_promoted: "failed",
  source_moved: "failed",
  base_stale: "failed",
  not_descendant: "failed",
  empty_change: "failed",
  out_of_scope: "failed",
  over_budget: "failed",
  object_invalid: "failed",
} as const;

export type ConditionCode = keyof typeof CONDITION_CODES;

const about = {
  name: z.string().describe("A requirement's name, or a name that starts with gate."),
  kind: z.enum(["check", "review", "approval"]).optional().describe("Present on a requirement."),
  causes: z.array(z.string()).optional().describe("Why the requirement applies to this change."),
};

const passed = z.object({
  ...about,
  status: z.literal("passed"),
  by: z.array(z.string()).optional().describe("The identities on whose word it passed."),
  flaky: z.literal(true).optional().describe("It passed after a failure."),
  excused: z.literal(true).optional().describe("It failed, but only in tests that fail on the base too."),
  overridden: z.literal(true).optional().describe("It was not met: an emergency override stands in for it."),
});

const unmet = z.object({
  ...about,
  status: z.enum(["waiting", "failed"]),
  code: z.enum(Object.keys(CONDITION_CODES) as ConditionCode[]),
  reason: z.string(),
  remedy: z.string(),
  records: z.array(z.string()).optional().describe("The ids of the objections, rejections or failures behind it."),
  failed_tests: z.array(z.string()).optional(),
  log_tail: z.string().optional().describe("The end of the failed run's log."),
});

export const condition = z.union([passed, unmet]);

export const state = z.enum(["waiting", "blocked", "queued", "promoted", "withdrawn"]);

export const status = z.object({
  ...subject.shape,
  title: z.string(),
  builder: z.string(),
  source_ref: z.string(),
  revision: z.int(),
  proposed_at: z.iso.datetime().describe("When this revision arrived."),
  closed_at: z.iso.datetime().nullable(),
  state,
  waiting_on: z.array(role),
  promoted_commit: commit.nullable(),
  conditions: z.array(condition),
  blind: z.literal(true).optional().describe("Others' verdicts are left out until the caller has given its own."),
});

export const statusList = z.object({
  proposals: z.array(status),
  next: z.string().nullable().describe("Pass as cursor for the next page."),
});

export type Passed = z.infer<typeof passed>;
export type Unmet = z.infer<typeof unmet>;
export type Condition = z.infer<typeof condition>;
export type State = z.infer<typeof state>;
export type Status = z.infer<typeof status>;
export type StatusList = z.infer<typeof statusList>;
