import type { Identity } from "./identity.ts";
import { isListed } from "./keyring.ts";
import type { Issuer, Pins } from "./oidc.ts";
import type { Policy } from "./schema.ts";
import type { Flaw } from "./structure.ts";

/** Every job gets a valid token, a builder's own included. These rules make the pins tell a trusted job from those. */

type Claim = keyof Pins;

/** What runs the workflow as it is on a branch, and not as it is in a pull request. */
const BRANCH_EVENTS = {
  event_name: ["workflow_dispatch", "repository_dispatch", "schedule", "push", "workflow_run", "pull_request_target"],
  pipeline_source: ["api", "trigger", "web", "schedule", "push"],
};

interface Demand {
  claim: Claim;
  holds(value: string): boolean;
  /** What goes wrong without it. */
  risk: string;
  example: string;
}

const project = (claim: Claim): Demand => ({
  claim,
  holds: (value) => /^\d+$/.test(value),
  risk: "a job in anyone's repository could speak for this runner",
  example: "the repository's number",
});

const onBranch = (claim: Claim, example: string): Demand => ({
  claim,
  holds: (value) => /^[^@]+@refs\/heads\/./.test(value),
  risk: "a workflow that a builder has edited would be trusted",
  example,
});

const event = (claim: keyof typeof BRANCH_EVENTS): Demand => ({
  claim,
  holds: (value) => BRANCH_EVENTS[claim].includes(value),
  risk: "the workflow could come from a pull request",
  example: `one of ${BRANCH_EVENTS[claim].join(", ")}`,
});

const GITHUB_BRANCH: Demand[] = [
  project("repository_id"),
  onBranch("workflow_ref", "OWNER/NAME/.github/workflows/gate.yml@refs/heads/main, or pin job_workflow_sha"),
  event("event_name"),
];

const GITHUB_REUSABLE: Demand[] = [
  project("repository_id"),
  {
    claim: "job_workflow_sha",
    holds: (value) => /^[0-9a-f]{40}$/.test(value),
    risk: "the workflow could be replaced",
    example: "the full id of the reusable workflow's commit",
  },
  {
    claim: "job_workflow_ref",
    holds: (value) => /^[^@]+@./.test(value),
    risk: "every workflow in that commit would be trusted",
    example: "OWNER/NAME/.github/workflows/FILE@REF",
  },
];

/** Whoever starts a GitLab pipeline sets its variables, so no pinned commit is enough without a protected branch. */
const GITLAB: Demand[] = [
  project("project_id"),
  onBranch("ci_config_ref_uri", "HOST/GROUP/NAME//.gitlab-ci.yml@refs/heads/main"),
  {
    claim: "ref_protected",
    holds: (value) => value === "true",
    risk: "a builder could start the pipeline with variables of its own",
    example: "true",
  },
  event("pipeline_source"),
];

function demandsOf(provider: Issuer["provider"], pins: Pins): Demand[] {
  if (provider === "gitlab") return GITLAB;
  return pins.job_workflow_sha ? GITHUB_REUSABLE : GITHUB_BRANCH;
}

/** What a key file's pins leave open. */
export function loosePins(provider: Issuer["provider"], pins: Pins): Flaw[] {
  return demandsOf(provider, pins).flatMap(({ claim, holds, risk, example }) => {
    const remedy = `Set ${claim} to ${example}.`;
    if (!pins[claim]) return { path: [], message: `${claim} is not pinned, so ${risk}`, remedy };
    return pins[claim].every(holds) ? [] : { path: [claim], message: `with this value, ${risk}`, remedy };
  });
}

/** The branches on whose protection the pins rest. A pinned commit rests on none. */
function trustedBranches({ provider, claims }: Issuer): { claim: Claim; ref: string }[] {
  if (provider === "github" && claims.job_workflow_sha) return [];
  const named: Claim[] = provider === "gitlab" ? ["ci_config_ref_uri"] : ["workflow_ref", "job_workflow_ref"];
  return named.flatMap((claim) =>
    (claims[claim] ?? []).map((value) => ({ claim, ref: value.slice(value.indexOf("@") + 1) })),
  );
}

/**
 * Pinned branches that a builder could write. The only branches known to be protected are the gate's own targets on
 * the same remote.
 */
export function exposedWorkflows(identity: Identity, policies: Map<string, Policy>): Flaw[] {
  if (!identity.oidc) return [];
  const flawIn = (repository: string, policy: Policy, ref: string): string | undefined => {
    const siblings = [...policies.values()].filter(({ remote }) => remote === policy.remote);
    const builders = siblings.flatMap(({ builders }) => Object.entries(builders));
    const [builder] = builders.find(([, { refs }]) => refs && ref.startsWith(refs)) ?? [];
    if (builder) return `this branch is in the lane of ${builder}, who could edit the workflow`;
    if (siblings.some(({ target }) => target === ref)) return undefined;
    return `the gate does not guard this branch of ${repository}, so a builder may be able to edit the workflow`;
  };
  const served = [...policies].filter(([, { checks }]) =>
    Object.values(checks).some(({ runners }) => isListed(runners, identity)),
  );
  return trustedBranches(identity.oidc).flatMap(({ claim, ref }) =>
    served.flatMap(([repository, policy]) => {
      const message = flawIn(repository, policy, ref);
      const remedy = `Pin the workflow as it is on the target, ending in @${policy.target}`;
      return message ? { path: ["oidc", "claims", claim], message, remedy } : [];
    }),
  );
}
