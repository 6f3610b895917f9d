import * as z from "zod";
import { isRef, line, name, ref } from "../records/fields.ts";
import { pattern } from "./pattern-syntax.ts";

const patterns = z.array(pattern);
const names = z.array(name);
const count = z.int().min(1).default(1);

/** Identities, or teams as "@name". */
const people = z.array(z.string().regex(/^@?[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/, 'must be an identity or a "@team"'));

const builder = z.strictObject({
  refs: z
    .string()
    .refine((lane) => lane.endsWith("/") && isRef(`${lane}x`), "must be a ref prefix that ends in /")
    .optional(),
  paths: patterns.optional(),
  tasks: z.enum(["optional", "required"]).default("optional"),
  pull_requests: z.boolean().default(false),
});

const check = z.strictObject({
  runners: people.min(1),
  run: z.string().min(1).optional(),
  reports: z.array(line).default([]),
  inputs: patterns.default([]),
  allow_base_failures: z.boolean().default(false),
  timeout_seconds: z.int().min(1).default(1800),
  network: z.array(line).default([]),
  dispatch: line.optional(),
});

const review = z.strictObject({
  reviewers: people.min(1),
  count,
  other_family: z.boolean().default(false),
  after_checks: z.boolean().default(true),
});

const approval = z.strictObject({ approvers: people.default([]), count, codeowners: z.boolean().default(false) });

export const GROUPS = [
  "ci",
  "tests",
  "dependencies",
  "deployment",
  "access",
  "agents",
  "repository",
  "unreadable",
] as const;

const group = z.strictObject({ require: names.optional(), builders: people.optional(), except: patterns.default([]) });

const forge = z.strictObject({
  kind: z.enum(["github", "gitea"]),
  api: z.url().optional(),
  repository: line.optional(),
  relay: name.optional(),
  file_preexisting: z.boolean().default(false),
});

export const policySchema = z.strictObject({
  version: z.literal(1),
  remote: line,
  target: ref,
  landing: z.enum(["fast-forward", "queue"]).default("fast-forward"),
  queue: z
    .strictObject({ parallel: z.int().min(1).max(256).default(4), style: z.enum(["merge", "squash"]).default("merge") })
    .prefault({}),
  on_bypass: z.enum(["record", "freeze"]).default("record"),
  builders: z.record(name, builder),
  limits: z
    .strictObject({
      files: z.int().min(1).default(500),
      lines: z.int().min(1).default(20_000),
      rounds: z.int().min(0).default(10),
      retries: z.int().min(0).default(2),
      waiting_for_people: z.int().min(1).optional(),
      except: patterns.default([]),
    })
    .prefault({}),
  checks: z.record(name, check).default({}),
  reviews: z.record(name, review).default({}),
  approvals: z.record(name, approval).default({}),
  require: names,
  sensitive: z.strictObject({
    require: names,
    paths: patterns.default([]),
    groups: z.partialRecord(z.enum(GROUPS), group).default({}),
  }),
  rules: z
    .array(z.strictObject({ name, paths: patterns.min(1), except: patterns.default([]), require: names.min(1) }))
    .default([]),
  readers: people.default([]),
  releasers: people.default([]),
  override: z.strictObject({ signers: people.min(1), count: z.int().min(1) }).optional(),
  forge: forge.optional(),
});

/** Plain JSON with every default filled in, so that the journal can hold it as it is. */
export type Policy = z.infer<typeof policySchema>;
export type BuilderRule = z.infer<typeof builder>;
export type CheckRule = z.infer<typeof check>;
export type ReviewRule = z.infer<typeof review>;
export type ApprovalRule = z.infer<typeof approval>;
export type Group = (typeof GROUPS)[number];
