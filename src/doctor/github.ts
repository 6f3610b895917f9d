import { addressOf } from "../forge/address.ts";
import type { Forge } from "../forge/connect.ts";
import type { ForgeRule } from "../policy/forge.ts";
import type { Policy } from "../policy/schema.ts";
import { some } from "../text.ts";
import { failed, ok, unknown, type Verdict } from "./finding.ts";
import { APPLY, branchOf, type Callers, hiddenFromGate, type Protection, type Rules } from "./protection.ts";

interface Rule {
  type: string;
  ruleset_id?: number;
}

interface Actor {
  actor_type: string;
  actor_id?: number | null;
}

const GUARDS = { update: "updates", non_fast_forward: "force pushes", deletion: "deletion" };
/** Rules that turn away the gate's own pushes, unless it may bypass them. */
const OBSTACLES = [
  "update",
  "pull_request",
  "required_status_checks",
  "merge_queue",
  "required_deployments",
  "workflows",
];

const rulesetsWith = (rules: Rule[], types: string[]): number[] => [
  ...new Set(rules.flatMap(({ type, ruleset_id }) => (types.includes(type) && ruleset_id) || [])),
];

const rulesOn = ({ octokit, repo }: Forge, branch: string): Promise<Rule[]> =>
  octokit.paginate(octokit.rest.repos.getBranchRules, { ...repo, branch, per_page: 100 });

async function checkProtection(forge: Forge, branch: string, rules: Rule[]): Promise<Verdict> {
  const open = Object.entries(GUARDS).flatMap(([type, what]) => (rulesetsWith(rules, [type]).length ? [] : what));
  if (open.length === 0) return ok(`Rulesets restrict updates, force pushes and deletion of ${branch}.`);
  const detail = `No active ruleset restricts ${some(open)} of ${branch}.`;
  const { data } = await forge.octokit.rest.repos.getBranch({ ...forge.repo, branch });
  return data.protection.enabled
    ? unknown(`${detail} It has a classic protection rule, which is not examined.`, APPLY)
    : failed(detail, APPLY);
}

/** Rulesets add up, so a deed is the gate's alone when any one ruleset against it lets no one else through. */
function checkBypass(rules: Rule[], actors: Map<number, Actor[] | undefined>, app: number | undefined): Verdict {
  const isGate = ({ actor_type, actor_id }: Actor): boolean => actor_type === "Integration" && actor_id === app;
  const loose = Object.keys(GUARDS)
    .map((type) => rulesetsWith(rules, [type]).map((id) => actors.get(id)))
    .filter((lists) => !lists.some((list) => list?.every(isGate)));
  if (loose.length === 0) return ok("No one but the gate's App may bypass them.");
  const known = loose.filter((lists) => lists.length > 0 && !lists.includes(undefined));
  if (known.length === 0) {
    return loose.every((lists) => lists.length === 0)
      ? unknown("There is no ruleset to bypass.", APPLY)
      : hiddenFromGate();
  }
  const others = known.flat(2).flatMap((actor) => (actor && !isGate(actor) ? actor : []));
  const names = new Set(others.map(({ actor_type, actor_id }) => `${actor_type} ${actor_id ?? ""}`.trim()));
  const detail = `${some(names, 10)} may bypass the rules.`;
  return app === undefined && names.size === 1
    ? unknown(
        `${detail} Whether that is the gate alone cannot be told from a token.`,
        "Push with an App: forge.apps.push",
      )
    : failed(detail, "Take everyone but the gate's App off the rulesets' bypass lists.");
}

async function checkPassage({ octokit, repo }: Forge, rules: Rule[]): Promise<Verdict> {
  for (const ruleset_id of rulesetsWith(rules, OBSTACLES)) {
    const { name, current_user_can_bypass: mode } = (await octokit.rest.repos.getRepoRuleset({ ...repo, ruleset_id }))
      .data;
    const fix = `Put the gate on the bypass list of ${name}, with the mode "always".`;
    if (mode === undefined) return unknown(`GitHub does not say whether the gate may bypass ${name}.`, fix);
    if (mode !== "always" && mode !== "exempt")
      return failed(`The ruleset ${name} refuses the gate's pushes too.`, fix);
  }
  return ok("No ruleset on who may update the branch keeps the gate out.");
}

/** Bypass is granted for a whole ruleset. With two, not even the gate can rewind or delete the target. */
function rulesFor({ target, remote }: Policy, forge: ForgeRule): Rules {
  const { owner, repo } = addressOf(remote, forge).repo;
  const app = forge.apps?.push;
  const common = {
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [target], exclude: [] } },
  };
  const update = { type: "update", parameters: { update_allows_fetch_and_merge: false } };
  const gate = app ? [{ actor_type: "Integration", actor_id: app, bypass_mode: "always" }] : [];
  return {
    how: `Send each as the body of POST /repos/${owner}/${repo}/rulesets${app ? "" : ", having added the gate's account to the first one's bypass_actors"}`,
    rules: [
      { name: `Only the gate moves ${target}`, ...common, bypass_actors: gate, rules: [update] },
      {
        name: `No one rewrites ${target}`,
        ...common,
        bypass_actors: [],
        rules: [{ type: "non_fast_forward" }, { type: "deletion" }],
      },
    ],
  };
}

export function onGitHub(policy: Policy, forge: ForgeRule, callers: Callers): Protection {
  const branch = branchOf(policy);
  let active: Promise<Rule[]> | undefined;
  const rules = (): Promise<Rule[]> => (active ??= callers.as("read").then((reader) => rulesOn(reader, branch)));
  return {
    protection: async () => checkProtection(await callers.as("read"), branch, await rules()),
    async bypass() {
      const { octokit, repo } = await callers.as("read");
      const actors = new Map<number, Actor[] | undefined>();
      for (const ruleset_id of rulesetsWith(await rules(), Object.keys(GUARDS))) {
        const { data } = await (callers.admin ?? octokit).rest.repos.getRepoRuleset({ ...repo, ruleset_id });
        actors.set(ruleset_id, data.bypass_actors);
      }
      return checkBypass(await rules(), actors, forge.apps?.push);
    },
    passage: async () => checkPassage(await callers.as("push"), await rules()),
    rules: rulesFor(policy, forge),
  };
}
