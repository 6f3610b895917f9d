import type { Identity } from "../policy/identity.ts";
import { builderRuleOf, definitionOf, isNamedApprover } from "../policy/naming.ts";
import type { BuilderRule } from "../policy/schema.ts";
import type { Condition, ConditionCode, Unmet } from "../views/status.ts";
import { passed, unmet } from "./conditions.ts";
import type { Authority, Claim } from "./facts.ts";
import { builderOf, isSuspended, keyholderOf, voucherOf } from "./standing.ts";

const PULL_REQUEST_HEAD = /^refs\/pull\/\d+\/head$/;

const refuse = (code: ConditionCode, reason: string, remedy: string): Unmet =>
  unmet("gate.builder", code, reason, remedy);

/** A request keeps the task of its first revision. */
export const taskIdOf = ({ proposals }: Pick<Claim, "proposals">): string | undefined => proposals[0]?.payload.task_id;

function checkSigner(
  authority: Authority,
  { proposal }: Claim,
  builder: Identity,
  rule: BuilderRule,
): Unmet | undefined {
  const { signer, payload } = proposal;
  const role = payload.author === undefined ? "builder" : "relay";
  if (!keyholderOf(authority, proposal, role)) {
    const reason = `The key that signed the proposal does not stand for ${signer} as a ${role}.`;
    return refuse("not_permitted", reason, `Propose it again with a ${role}'s current key.`);
  }
  if (role === "relay" && (authority.policy.forge?.relay !== signer || !rule.pull_requests)) {
    const reason = `The policy does not let ${signer} propose pull requests for ${builder.name}.`;
    return refuse("not_permitted", reason, `An operator sets forge.relay and builders.${builder.name}.pull_requests.`);
  }
  if (isSuspended(authority.suspended, signer, role) || isSuspended(authority.suspended, builder.name, "builder")) {
    const reason = `An operator has disabled ${role === "relay" ? `${signer} or ${builder.name}` : signer}.`;
    return refuse("identity_disabled", reason, "An operator lifts that with: gate enable");
  }
  return undefined;
}

function checkRefs(
  { policy }: Authority,
  { proposal }: Claim,
  builder: Identity,
  rule: BuilderRule,
): Unmet | undefined {
  const { target_ref, source_ref, author } = proposal.payload;
  if (target_ref !== policy.target) {
    return refuse(
      "target_not_allowed",
      `The gate moves ${policy.target} here, not ${target_ref}.`,
      `Propose it for ${policy.target}`,
    );
  }
  if (author !== undefined) {
    if (PULL_REQUEST_HEAD.test(source_ref)) return undefined;
    return refuse(
      "outside_lane",
      `${source_ref} is not a pull request's head.`,
      "A relay proposes only refs/pull/N/head",
    );
  }
  if (!rule.refs) return refuse("outside_lane", `${builder.name} has no lane.`, "Open a pull request instead.");
  if (source_ref.startsWith(rule.refs)) return undefined;
  const reason = `${source_ref} is outside the lane of ${builder.name}, which is ${rule.refs}`;
  return refuse("outside_lane", reason, `Push the commit to a branch under ${rule.refs} and propose that.`);
}

/** What is wrong with the request's task, if anything is. */
function taskFault(authority: Authority, claim: Claim, builder: Identity, rule: BuilderRule): string | undefined {
  const { proposal, proposals, task, earlierUses } = claim;
  const id = taskIdOf(claim);
  const opened = proposals[0] ?? proposal;
  const named = proposal.payload.task_id;
  if (named !== undefined && named !== id) {
    return `The request opened with ${id ? `task ${id}` : "no task"}, and keeps that.`;
  }
  if (id === undefined) return rule.tasks === "required" ? `${builder.name} may propose only under a task.` : undefined;
  if (named === undefined && authority.unverified?.has(opened.id)) {
    return `The revision that named task ${id} cannot be verified.`;
  }
  if (!task) return `There is no task ${id}.`;
  const { builder: assignee, target_ref, exp, max_changes = 1, require = [] } = task.payload;
  const signer = voucherOf(authority, task, "approver");
  if (!signer || !isNamedApprover(authority.policy, signer)) {
    return `${task.signer} no longer stands behind task ${id}.`;
  }
  if (assignee !== builder.name || signer === builder) return `Task ${id} is not for ${builder.name}.`;
  if (target_ref !== proposal.payload.target_ref) return `Task ${id} is for ${target_ref}.`;
  if (Date.parse(opened.at) >= exp * 1000) return `Task ${id} expired at ${new Date(exp * 1000).toISOString()}.`;
  if (earlierUses >= max_changes) return `Task ${id} allows ${max_changes} and has had ${earlierUses} already.`;
  const unknown = require.find((name) => !definitionOf(authority.policy, name));
  return unknown && `Task ${id} requires ${unknown}, which the policy does not define.`;
}

/** Whether this builder may propose this source for this target, under this task. It needs no git. */
export function judgeClaim(authority: Authority, claim: Claim): Condition {
  const { signer, payload } = claim.proposal;
  const builder = builderOf(authority, claim.proposal);
  const rule = builder && builderRuleOf(authority.policy, builder.name);
  if (!builder || !rule || !builder.roles.includes("builder")) {
    const reason = `${payload.author ?? signer} is not a builder of ${payload.repository}.`;
    return refuse(
      "not_permitted",
      reason,
      `An operator enrols it, and names it under builders in policy/${payload.repository}.yaml`,
    );
  }
  const refusal = checkSigner(authority, claim, builder, rule) ?? checkRefs(authority, claim, builder, rule);
  if (refusal) return refusal;
  const fault = taskFault(authority, claim, builder, rule);
  if (fault) {
    return refuse(
      "task_invalid",
      fault,
      "Ask an approver for a task (gate task), and propose a new request with --task.",
    );
  }
  return passed("gate.builder");
}
