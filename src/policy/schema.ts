import * as z from "zod";
import { isRef, line, name, ref } from "../records/fields.ts";
import { forge, hasNoCredential } from "./forge.ts";
import { pattern } from "./pattern-syntax.ts";
import { structuralFlaws } from "./structure.ts";

const patterns = z.array(pattern);
const names = z.array(name);
const count = z.int().min(1).default(1).describe("How many distinct identities must agree.");
const off = z.boolean().default(false);

/** Identities, or teams as "@name". */
const people = z.array(z.string().regex(/^@?[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/, 'must be an identity or a "@team"'));

/** Every object seems to hold `constructor` and its like, so a look-up by such a name could find the wrong thing. */
const entryName = name.refine((key) => !(key in Object.prototype), "this name is reserved. Choose another.");

const remote = line
  .refine((text) => !/^[\s-]|\s$|\p{Cc}/u.test(text), "must be a URL or a path, with no leading - and no stray spaces")
  .check(hasNoCredential);

const reportPath = line.refine(
  (path) => !/^(?:[/\\~]|[A-Za-z]:)|(?:^|[/\\{,])\.\.(?:[/\\},]|$)/.test(path),
  "must stay inside the checkout. Write it from the repository's root, with no leading / and no .. in it.",
);

const builder = z.strictObject({
  refs: z
    .string()
    .refine(
      (lane) => lane.endsWith("/") && isRef(`${lane}x`),
      "must be a ref prefix that ends in /. Write it as in refs/heads/agents/alex/",
    )
    .optional()
    .describe("Its lane: the ref prefix, ending in /, that it proposes from."),
  paths: patterns.optional().describe("Its scope: the only paths that it may change. Matched exactly."),
  tasks: z.enum(["optional", "required"]).default("optional").describe("Whether each proposal needs a signed task."),
  pull_requests: off.describe("The forge's relay may propose its pull requests for it."),
});

const check = z.strictObject({
  runners: people.min(1).describe("Whose evidence counts."),
  run: z.string().min(1).optional().describe("The command. Evidence counts only if it ran exactly this."),
  reports: z.array(reportPath).default([]).describe("JUnit or SARIF files that the command writes. Globs are allowed."),
  inputs: patterns.default([]).describe("Files that decide what the check does. They join the sensitive group ci."),
  allow_base_failures: off.describe("Excuse tests that fail on the base too, unless the change is sensitive."),
  timeout_seconds: z.int().min(1).default(1800).describe("How long the command may run."),
  network: z.array(line).default([]).describe("The hosts that the command may reach from the runner's sandbox."),
  dispatch: line.optional().describe("A workflow on the forge to start for each job."),
});

const review = z.strictObject({
  reviewers: people.min(1).describe("Whose verdicts count."),
  count,
  other_family: off.describe("A reviewer's model family must differ from that of every agent author."),
  after_checks: z.boolean().default(true).describe("Offer the review as a job only once the checks have passed."),
});

const approval = z.strictObject({
  approvers: people.default([]).describe("Who may approve. With codeowners, they stand in for paths with no owner."),
  count,
  codeowners: off.describe("Each changed path needs its owners, by the CODEOWNERS file at the target's tip."),
});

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

const group = z.strictObject({
  require: names.optional().describe("Replaces sensitive.require for this group. With no approval, it needs builders."),
  builders: people.min(1).optional().describe("This group's require is for these only; others get sensitive.require."),
  except: patterns.default([]).describe("Paths that are not in this group. Matched exactly."),
});

const sensitive = z.strictObject({
  require: names.describe("What a sensitive change needs as well. It must hold an approval."),
  paths: patterns.default([]).describe("Paths that are sensitive besides the built-in groups."),
  groups: z.partialRecord(z.enum(GROUPS), group).default({}).describe("Adjustments to the built-in groups."),
});

const rule = z.strictObject({
  name: name.describe("Shown as the reason for what the rule requires."),
  paths: patterns.min(1).describe("The rule applies when a change touches any of these. Case is ignored."),
  except: patterns.default([]).describe("Paths that do not set it off. Matched exactly."),
  require: names.min(1).describe("What such a change needs as well."),
});

const queue = z.strictObject({
  parallel: z.int().min(1).max(256).default(4).describe("Commits under test at once."),
  style: z.enum(["merge", "squash"]).default("merge").describe("A merge commit for each change, or one plain commit."),
});

const limits = z.strictObject({
  files: z.int().min(1).default(500).describe("Files in one change."),
  lines: z.int().min(1).default(20_000).describe("Lines added and removed in one change."),
  rounds: z.int().min(0).default(10).describe("Revisions of a request that follow an objection or a rejection."),
  retries: z.int().min(0).default(2).describe("Further attempts at a check or a review."),
  waiting_for_people: z.int().min(1).optional().describe("Changes that may wait for a person at once."),
  except: patterns.default([]).describe("Paths left out of the counts of files and lines. Matched exactly."),
});

const override = z.strictObject({
  signers: people.min(1).describe("Who may sign an override."),
  count: z.int().min(1).describe("How many of them must."),
});

const fields = z.strictObject({
  version: z.literal(1).describe("The version of this format."),
  remote: remote.describe("Any URL or path that git accepts, with no credentials in it."),
  target: ref.describe("The one ref that the gate may move."),
  landing: z
    .enum(["fast-forward", "queue"])
    .default("fast-forward")
    .describe("Land only changes built on the tip, or merge and test them in a queue."),
  queue: queue.prefault({}).describe("For landing: queue."),
  on_bypass: z.enum(["record", "freeze"]).default("record").describe("What to do when another hand moves the target."),
  builders: z.record(entryName, builder).describe("Who may propose, by identity."),
  limits: limits.prefault({}).describe("Budgets for a change and for a request."),
  checks: z.record(entryName, check).default({}).describe("Requirements that a runner's evidence meets."),
  reviews: z.record(entryName, review).default({}).describe("Requirements that reviewers' verdicts meet."),
  approvals: z.record(entryName, approval).default({}).describe("Requirements that people's approvals meet."),
  require: names.describe("What every change needs. It must hold a review or an approval."),
  sensitive: sensitive.describe("What calls for a person."),
  rules: z.array(rule).default([]).describe("Further requirements by path. Rules only add."),
  readers: people.default([]).describe("Who may read the repository, besides those named elsewhere here."),
  releasers: people.default([]).describe("Who may record a release."),
  override: override.optional().describe("Allows overrides in an emergency."),
  forge: forge.optional().describe("The forge to publish status to."),
});

export const policySchema = fields.superRefine((policy, context) => {
  for (const { path, message, remedy } of structuralFlaws(policy)) {
    context.addIssue({ code: "custom", path, message: `${message}. ${remedy}` });
  }
});

/** Plain JSON with every default filled in, so that the journal can hold it as it is. */
export type Policy = z.infer<typeof fields>;
export type BuilderRule = z.infer<typeof builder>;
export type CheckRule = z.infer<typeof check>;
export type ReviewRule = z.infer<typeof review>;
export type ApprovalRule = z.infer<typeof approval>;
export type Group = (typeof GROUPS)[number];
