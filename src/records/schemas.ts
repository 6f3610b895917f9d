import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { pattern } from "../policy/pattern-syntax.ts";
import { commit, digest, line, name, prose, ref, role, seconds } from "./fields.ts";

const claims = { aud: line, iat: seconds, jti: line };
const count = z.int().min(0);
const reason = prose.regex(/\S/, "must say why");
const url = z.url({ protocol: /^https?$/ }).max(2000);
const artifacts = z.array(z.strictObject({ name: line, sha256: digest })).max(1000);

/** The exact thing that is reviewed and approved. */
export const subject = z.object({
  repository: name,
  request_id: name,
  base_commit: commit,
  candidate_commit: commit,
  target_ref: ref,
});

/** The agent runs behind a change. What is left out is unknown. */
export const provenance = z.strictObject({
  runs: z
    .array(
      z.strictObject({
        agent: line.optional(),
        run_id: line.optional(),
        model: line.optional(),
        url: url.optional(),
        instructions: artifacts.max(100).optional(),
      }),
    )
    .max(100),
});

const proposal = z.strictObject({
  ...claims,
  ...subject.shape,
  source_ref: ref,
  title: line,
  description: prose.optional(),
  task_id: name.optional(),
  provenance: provenance.optional(),
  reverts: name.optional().describe("The request whose change this one undoes."),
  author: line.optional().describe("From a relay only: the forge login that opened the pull request."),
});

const isOrdered = (lines: string): boolean => {
  const [first = 0, last = first] = lines.split("-").map(Number);
  return first <= last;
};

export const finding = z.strictObject({
  severity: z.enum(["critical", "high", "medium", "low"]),
  path: z.string().min(1).max(4096),
  lines: z
    .string()
    .regex(/^[1-9]\d{0,8}(-[1-9]\d{0,8})?$/, 'must be a line or a range, such as "44" or "44-48"')
    .refine(isOrdered, "must not end before it starts")
    .optional(),
  claim: prose.min(1),
  evidence: prose,
  category: line.optional(),
  confidence: z.union([z.number().min(0).max(1), z.enum(["low", "medium", "high"])]).optional(),
  suggestion: prose.optional(),
  preexisting: z.boolean().optional(),
});

export const isSevere = ({ severity }: Finding): boolean => severity === "critical" || severity === "high";

export const execution = z.strictObject({
  state: z.enum(["completed", "failed", "timeout", "aborted"]),
  stop_cause: line.optional(),
  model_requested: line.optional(),
  model_observed: line.optional(),
  cost_usd: z.number().min(0).optional(),
  duration_ms: z.number().min(0).optional(),
});

const verdict = z
  .strictObject({
    ...claims,
    ...subject.shape,
    review: name,
    verdict: z.enum(["approved", "changes_requested", "incomplete"]),
    findings: z.array(finding).max(LIMITS.findings),
    resolves: z.array(digest).max(LIMITS.findings).optional(),
    execution: execution.optional(),
    tests_observed: z.array(line).max(1000).optional(),
    standards: z.array(line).max(1000).optional().describe("The standards applied. An empty list says that none did."),
    packet: digest.optional().describe("The digest of the packet that the reviewer was given."),
    artifacts: artifacts.optional(),
  })
  .refine((v) => v.verdict !== "changes_requested" || v.findings.some((f) => isSevere(f) && !f.preexisting), {
    path: ["findings"],
    error: "changes_requested needs a critical or high finding that is not preexisting",
  });

export const tests = z.strictObject({ total: count, failed: count, skipped: count, flaky: count.optional() });

const evidence = z.strictObject({
  ...claims,
  repository: name,
  commit,
  check: name,
  result: z.enum(["passed", "failed"]),
  attempt: z.int().min(1).max(1_000_000).optional(),
  exit_code: z.int().optional(),
  command: prose.optional(),
  tests: tests.optional(),
  failed_tests: z.array(line).max(LIMITS.failedTests).optional(),
  problems: z
    .array(line)
    .max(100)
    .optional()
    .describe("Causes of failure other than a failed test: an unreadable report, a SARIF result, a time-out."),
  sandbox: z.boolean().optional().describe("From gate runner: whether the command ran in a sandbox."),
  artifacts: artifacts.optional(),
  url: url.optional(),
});

const approval = z.strictObject({
  ...claims,
  ...subject.shape,
  decision: z.enum(["approved", "rejected"]),
  comment: prose.optional(),
});

const waiver = z.strictObject({ ...claims, ...subject.shape, record_id: digest, reason });

const override = z.strictObject({ ...claims, ...subject.shape, reason });

const task = z.strictObject({
  ...claims,
  repository: name,
  task_id: name,
  builder: name,
  target_ref: ref,
  goal: prose.min(1),
  paths: z.array(pattern).min(1).max(1000),
  exp: seconds,
  limits: z.strictObject({ files: count.optional(), lines: count.optional(), rounds: count.optional() }).optional(),
  require: z.array(name).max(100).optional(),
  max_changes: z.int().min(1).optional(),
});

const order = { ...claims, reason };
const request = { repository: name, request_id: name };

const control = z.discriminatedUnion("action", [
  z.strictObject({ ...order, action: z.enum(["freeze", "unfreeze"]), repository: name.optional() }),
  z
    .strictObject({ ...order, action: z.enum(["disable", "enable"]), identity: name.optional(), role: role.optional() })
    .refine((c) => !c.identity !== !c.role, "needs either identity or role"),
  z.strictObject({ ...order, action: z.literal("withdraw"), ...request }),
  z.strictObject({ ...order, action: z.literal("retry"), ...request, requirement: name }),
  z.strictObject({ ...order, action: z.literal("stop"), job_id: line }),
  z.strictObject({ ...order, action: z.literal("accept_rollback"), lost_head: digest }),
]);

const release = z.strictObject({ ...claims, repository: name, commit, environment: name, url: url.optional() });

export const PAYLOADS = { proposal, verdict, evidence, approval, waiver, override, task, control, release };

export type Kind = keyof typeof PAYLOADS;
export type Payload<K extends Kind> = z.infer<(typeof PAYLOADS)[K]>;

/** What a signer chooses: a payload less `aud`, `iat` and `jti`. */
export type Fields<K extends Kind> = WithoutClaims<Payload<K>>;
type WithoutClaims<P> = P extends unknown ? Omit<P, keyof typeof claims> : never;

export type Subject = z.infer<typeof subject>;
export type Finding = z.infer<typeof finding>;
export type Execution = z.infer<typeof execution>;
export type Tests = z.infer<typeof tests>;
export type Provenance = z.infer<typeof provenance>;
