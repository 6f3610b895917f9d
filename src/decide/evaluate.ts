import { describeCause } from "../policy/demands.ts";
import { definitionOf } from "../policy/naming.ts";
import type { Received } from "../records/envelope.ts";
import type { Role } from "../records/fields.ts";
import type { Condition, ConditionCode, State, Unmet } from "../views/status.ts";
import { judgeApproval, rejected, rejectionsOf } from "./approvals.ts";
import { type Case, caseOf, onSubject } from "./case.ts";
import { ejectionOf, judgeCheck, putOut } from "./checks.ts";
import { judgeClaim } from "./claim.ts";
import { isUnmet, type Judged, passed, unmet } from "./conditions.ts";
import type { Authority, Dossier, Noted } from "./facts.ts";
import { changesRequested, objectionsTo, stands } from "./objections.ts";
import { judgeBase, judgeSource } from "./placement.ts";
import { judgeReview } from "./reviews.ts";
import { roundsOf } from "./revisions.ts";
import { judgeLimits, judgeScope } from "./scope.ts";
import { builderOf, distinctSigners, voucherOf } from "./standing.ts";

/** The one evaluator. Intake, status, the promoter and the offline verifier all decide here. */

export interface Evaluation extends Case {
  conditions: Condition[];
  /** The ids of the records on whose word the conditions passed. */
  permits: string[];
  /** The checks that any queue commit which adds this change must pass. */
  checks: string[];
  overridden: boolean;
  /** Every condition of its own has passed. */
  ready: boolean;
}

/** What a proposal must meet to be accepted, and again to land. No override lifts any of it. */
export function admissionOf(authority: Authority, dossier: Dossier): Condition[] {
  const { proposal, proposals, change, task, verdicts, approvals, sighting } = dossier;
  const setbacks = [
    ...verdicts.filter((v) => v.objection),
    ...approvals.filter((a) => a.payload.decision === "rejected"),
  ];
  const rounds = roundsOf(
    proposals,
    setbacks.filter(({ payload }) => payload.request_id === proposal.payload.request_id),
  );
  const builder = builderOf(authority, proposal)?.name ?? proposal.builder;
  const scope = { policy: authority.policy, change, builder, task: task?.payload, rounds };
  return [
    judgeClaim(authority, dossier),
    judgeSource(proposal.payload, sighting),
    judgeBase(authority.policy, dossier),
    judgeScope(scope),
    judgeLimits(scope),
  ];
}

function judgeRequirement(c: Case, name: string): Judged {
  const definition = definitionOf(c.authority.policy, name);
  if (definition?.kind === "check") return judgeCheck(c, name, definition.rule);
  if (definition?.kind === "review") return judgeReview(c, name, definition.rule);
  if (definition?.kind === "approval") return judgeApproval(c, name, definition.rule);
  return {
    condition: unmet(name, "task_invalid", `The policy does not define ${name}.`, "Ask for a new task."),
    permits: [],
  };
}

/** What the change requires, and what stands against it whether required or not. */
function meritsOf(c: Case): Judged[] {
  const [objections, rejections, ejection] = [objectionsTo(c), rejectionsOf(c), ejectionOf(c)];
  const standing = objections.filter(stands);
  const required = [...c.demands.requirements].map(([name, causes]): Judged => {
    const kind = definitionOf(c.authority.policy, name)?.kind;
    const against = standing.filter(({ verdict }) => verdict.payload.review === name);
    const { condition, permits } = against.length
      ? { condition: changesRequested(c, name, against), permits: [] }
      : judgeRequirement(c, name);
    return { condition: { ...condition, kind, causes: causes.map(describeCause) }, permits };
  });
  const others = objections.filter(
    (raised) => !stands(raised) || !c.demands.requirements.has(raised.verdict.payload.review),
  );
  return [
    ...required,
    ...(ejection && !c.demands.requirements.has(ejection.check)
      ? [{ condition: putOut(c, "gate.queue", ejection), permits: [] }]
      : []),
    ...barrier("gate.objections", others, (rest) => changesRequested(c, "gate.objections", rest)),
    ...barrier("gate.rejections", rejections, (rest) => rejected(c, rest)),
  ];
}

/** One condition for all blocks of a kind, where there are any. It passes once each has been lifted. */
function barrier<B extends { liftedBy: Received[] }>(
  name: string,
  blocks: B[],
  describe: (standing: B[]) => Unmet,
): Judged[] {
  if (blocks.length === 0) return [];
  const [standing, permits] = [blocks.filter(stands), blocks.flatMap(({ liftedBy }) => liftedBy)];
  return [
    { condition: standing.length ? describe(standing) : passed(name, { by: distinctSigners(permits) }), permits },
  ];
}

/** The overrides of this subject, when the policy allows any and enough people signed one. */
function overridesOf(c: Case): Noted<"override">[] {
  const rule = c.authority.policy.override;
  if (!rule) return [];
  const signed = onSubject(c, c.dossier.overrides).filter(
    (override) => !c.authors.has(override.signer) && voucherOf(c.authority, override, "approver", rule.signers),
  );
  return distinctSigners(signed).length >= rule.count ? signed : [];
}

function overridden(merits: Judged[], overrides: Noted<"override">[]): Judged[] {
  const by = distinctSigners(overrides);
  const reasons = overrides.map(({ signer, payload }) => `${signer}: ${payload.reason}`);
  return [
    ...merits.map((judged) => {
      const { name, kind, causes, status } = judged.condition;
      return status === "passed"
        ? judged
        : { condition: passed(name, { kind, causes, by, overridden: true }), permits: [] };
    }),
    { condition: passed("gate.override", { by, causes: reasons, overridden: true }), permits: overrides },
  ];
}

export function evaluate(authority: Authority, dossier: Dossier): Evaluation {
  const c = caseOf(authority, dossier);
  const overrides = overridesOf(c);
  const merits = overrides.length ? overridden(meritsOf(c), overrides) : meritsOf(c);
  const conditions = [...admissionOf(authority, dossier), ...merits.map(({ condition }) => condition)];
  const { doubt } = dossier.sighting;
  if (doubt && !conditions.some(isUnmet)) {
    const remedy =
      "An operator checks that the API and the promoter read the same policy/ and keys/, and runs: gate audit verify";
    conditions.push(
      unmet("gate.promoter", "config_invalid", `The promoter does not agree that it may land: ${doubt}`, remedy),
    );
  }
  const permits = [
    dossier.proposal,
    ...(dossier.task ? [dossier.task] : []),
    ...merits.flatMap((judged) => judged.permits),
  ];
  return {
    ...c,
    conditions,
    permits: [...new Set(permits.map(({ id }) => id))],
    checks: overrides.length ? [] : conditions.filter(({ kind }) => kind === "check").map(({ name }) => name),
    overridden: overrides.length > 0,
    ready: !conditions.some(isUnmet),
  };
}

const WAITS_ON: Partial<Record<ConditionCode, Role>> = {
  check_missing: "runner",
  review_missing: "reviewer",
  approval_missing: "approver",
  depends_on: "builder",
  frozen: "operator",
  remote_unavailable: "operator",
  push_refused: "operator",
  config_invalid: "operator",
  storage_unavailable: "operator",
  internal_error: "operator",
};

export interface Outlook {
  state: Extract<State, "waiting" | "blocked" | "queued">;
  waiting_on: Role[];
}

/** A person is called only once checks and reviews have passed. */
export function outlookOf(conditions: Condition[]): Outlook {
  const open = conditions.filter(isUnmet);
  if (open.some(({ status }) => status === "failed")) return { state: "blocked", waiting_on: ["builder"] };
  const roles = new Set(open.flatMap(({ code }) => WAITS_ON[code] ?? []));
  if (roles.has("runner") || roles.has("reviewer")) roles.delete("approver");
  return { state: open.length ? "waiting" : "queued", waiting_on: [...roles] };
}

export const needsPerson = (conditions: Condition[]): boolean => outlookOf(conditions).waiting_on.includes("approver");
