import type { Identity } from "./identity.ts";
import { isListed } from "./keyring.ts";
import type { ApprovalRule, CheckRule, Policy, ReviewRule } from "./schema.ts";

/** What a name means in a policy. Names come from records, so "constructor" must find nothing. */

export type Definition =
  { kind: "check"; rule: CheckRule } | { kind: "review"; rule: ReviewRule } | { kind: "approval"; rule: ApprovalRule };

const own = <T>(section: Record<string, T>, name: string): T | undefined =>
  Object.hasOwn(section, name) ? section[name] : undefined;

export const builderRuleOf = (policy: Policy, name: string): Policy["builders"][string] | undefined =>
  own(policy.builders, name);
export const checkRuleOf = (policy: Policy, name: string): CheckRule | undefined => own(policy.checks, name);
export const reviewRuleOf = (policy: Policy, name: string): ReviewRule | undefined => own(policy.reviews, name);

export function definitionOf(policy: Policy, name: string): Definition | undefined {
  const [check, review, approval] = [
    checkRuleOf(policy, name),
    reviewRuleOf(policy, name),
    own(policy.approvals, name),
  ];
  if (check) return { kind: "check", rule: check };
  if (review) return { kind: "review", rule: review };
  return approval && { kind: "approval", rule: approval };
}

export const isNamedApprover = (policy: Policy, identity: Identity): boolean =>
  Object.values(policy.approvals).some(({ approvers }) => isListed(approvers, identity));

export const asksForOwners = (policy: Policy): boolean =>
  Object.values(policy.approvals).some(({ codeowners }) => codeowners);
