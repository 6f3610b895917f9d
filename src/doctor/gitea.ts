import { addressOf } from "../forge/address.ts";
import { type Calling, connectForge, type Forge } from "../forge/connect.ts";
import type { ForgeRule, Purpose } from "../policy/forge.ts";
import type { Policy } from "../policy/schema.ts";
import { some } from "../text.ts";
import { failed, ok, unknown, type Verdict } from "./finding.ts";
import { APPLY, branchOf, type Callers, hiddenFromGate, type Protection, type Rules } from "./protection.ts";

/** A branch, as Gitea shows it to one caller. Only an administrator is told the rule's name. */
interface Branch {
  protected: boolean;
  user_can_push: boolean;
  user_can_merge: boolean;
  effective_branch_protection_name: string;
}

/** An empty list may be null. */
interface BranchRule {
  enable_push: boolean;
  enable_push_whitelist: boolean;
  push_whitelist_usernames: string[] | null;
  push_whitelist_teams: string[] | null;
  push_whitelist_deploy_keys: boolean;
  enable_merge_whitelist: boolean;
  merge_whitelist_usernames: string[] | null;
  merge_whitelist_teams: string[] | null;
  block_admin_merge_override: boolean;
  enable_force_push: boolean;
  unprotected_file_patterns: string;
}

const branchFor = async ({ octokit, repo }: Forge, branch: string): Promise<Branch> =>
  (await octokit.rest.repos.getBranch({ ...repo, branch })).data as unknown as Branch;

/**
 * What holds back a credential that may begin a push. Gitea admits readers, for the sake of its refs/for/ pull
 * requests. And it takes statuses only from writers, so only the branch's rule can keep a publisher off the target.
 */
export async function limitOnGitea(calling: Omit<Calling, "purpose">, purpose: Purpose): Promise<string | undefined> {
  const [forge, branch] = [await connectForge({ ...calling, purpose }), branchOf(calling.policy)];
  const { permissions } = (await forge.octokit.rest.repos.get(forge.repo)).data;
  if (permissions?.push === false) return "It cannot push: Gitea says that its user may only read.";
  const { user_can_push, user_can_merge } = await branchFor(forge, branch);
  if (purpose === "read" || user_can_push !== false || user_can_merge !== false) return undefined;
  return `Its user may write, as Gitea demands, but may neither push nor merge to ${branch}.`;
}

/** `isGateListed`: the gate can push, so a list of one names the gate. */
function loopholesIn(rule: BranchRule, isGateListed: boolean): string[] {
  const pushers = rule.push_whitelist_usernames ?? [];
  const gate = isGateListed && pushers.length === 1 ? pushers[0] : undefined;
  const users = [...new Set([...pushers, ...(rule.merge_whitelist_usernames ?? [])])].filter((user) => user !== gate);
  const teams = [...new Set([...(rule.push_whitelist_teams ?? []), ...(rule.merge_whitelist_teams ?? [])])];
  return [
    rule.enable_push && !rule.enable_push_whitelist && "every writer may push",
    !rule.enable_merge_whitelist && "every writer may merge a pull request",
    users.length > 0 && `${some(users, 10)} may push or merge`,
    teams.length > 0 && `the teams ${some(teams, 10)} may push or merge`,
    rule.push_whitelist_deploy_keys && "deploy keys may push",
    !rule.block_admin_merge_override && "administrators may merge past the rule",
    rule.enable_force_push && "force pushes are allowed",
    rule.unprotected_file_patterns && `every writer may push changes to ${rule.unprotected_file_patterns}`,
  ].filter((loophole): loophole is string => Boolean(loophole));
}

async function checkBypass(callers: Callers, branch: string): Promise<Verdict> {
  if (!callers.admin) return hiddenFromGate();
  const admin = { ...(await callers.as("read")), octokit: callers.admin };
  const seen = await branchFor(admin, branch);
  if (!seen.protected) return unknown("There is no rule to bypass.", APPLY);
  if (!seen.effective_branch_protection_name) return hiddenFromGate();
  const { data } = await admin.octokit.request("GET /repos/{owner}/{repo}/branch_protections/{name}", {
    ...admin.repo,
    name: seen.effective_branch_protection_name,
  });
  const loopholes = loopholesIn(data, (await branchFor(await callers.as("push"), branch)).user_can_push);
  if (loopholes.length === 0) return ok(`No one but the gate may push or merge to ${branch}.`);
  return failed(`Under the rule for ${branch}, ${loopholes.join("; ")}.`, APPLY);
}

/** With the push allowlist alone, a writer can still move the branch by merging a pull request. */
function rulesFor(policy: Policy, forge: ForgeRule): Rules {
  const { owner, repo } = addressOf(policy.remote, forge).repo;
  const rule = {
    rule_name: branchOf(policy),
    enable_push: true,
    enable_push_whitelist: true,
    push_whitelist_usernames: ["PUSH_USER"],
    enable_merge_whitelist: true,
    merge_whitelist_usernames: ["PUSH_USER"],
    block_admin_merge_override: true,
  };
  const how = `Send this as the body of POST /repos/${owner}/${repo}/branch_protections, with the push token's user for PUSH_USER`;
  return { how, rules: [rule] };
}

export function onGitea(policy: Policy, forge: ForgeRule, callers: Callers): Protection {
  const branch = branchOf(policy);
  return {
    async protection() {
      const seen = await branchFor(await callers.as("read"), branch);
      if (!seen.protected) return failed(`No rule protects ${branch}.`, APPLY);
      if (seen.user_can_push || seen.user_can_merge)
        return failed(`The read credential's user may push or merge to ${branch}.`, APPLY);
      return ok(`A rule protects ${branch}, and the read credential's user may neither push nor merge to it.`);
    },
    bypass: () => checkBypass(callers, branch),
    async passage() {
      return (await branchFor(await callers.as("push"), branch)).user_can_push
        ? ok(`The push credential's user may push to ${branch}.`)
        : failed(`The push credential's user may not push to ${branch}.`, APPLY);
    },
    rules: rulesFor(policy, forge),
  };
}
