import { resolve } from "node:path";
import { stringify } from "yaml";
import { GateError } from "../errors.ts";
import { isPath, protocolOf } from "../git/remote.ts";
import { policySchema } from "../policy/schema.ts";
import { name as validName } from "../records/fields.ts";
import { laneOf, teamOf } from "./enrol.ts";
import { USUAL_TARGET } from "./init-target.ts";
import { parseYaml, valueOrThrow } from "./yaml.ts";

export interface Protected {
  remote: string;
  /** By default, the last part of the remote's address. */
  repository?: string;
  /** A branch or a full ref. By default, main. */
  target?: string;
}

export interface StarterPolicy {
  repository: string;
  target: string;
  file: string;
  text: string;
}

export const scalar = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trimEnd();

/** What the starter policy asks of a change, and of whom. */
export interface Duties {
  builders: string[];
  /** Absent for no check. With no `run`, its evidence comes from gate attest. */
  check?: { run?: string; network: string[] };
  reviews: (keyof typeof REVIEW_TEAMS)[];
}

export const REVIEW_TEAMS = { correctness: teamOf("reviewer"), security: "security" };

const USUAL: Duties = { builders: [], check: { network: [] }, reviews: ["correctness"] };

/** The entries of a map, after its key and colon. */
const block = (lines: string[]): string => (lines.length > 0 ? lines.map((line) => `\n  ${line}`).join("") : " {}");

const checkLines = ({ run, network }: NonNullable<Duties["check"]>): string[] => [
  "unit:",
  `  runners: ["@${teamOf("runner")}"]`,
  ...(run
    ? [`  run: ${JSON.stringify(run)}`, `  network: ${JSON.stringify(network)} # the hosts that it may reach`]
    : []),
];

/** With no reviewer, a person judges every change. */
const requiredOf = ({ check, reviews }: Duties): string[] => [
  ...(check ? ["unit"] : []),
  ...(reviews.length > 0 ? reviews : ["maintainers"]),
];

const template = (remote: string, target: string, duties: Duties): string => `\
# What a change needs before the gate moves the target. An edit applies at once; test it with: gate policy check
#
# Each identity that is enrolled joins the team of its role, and a builder gets a lane below.
#   gate key new alex --role builder --home DIR
#   gate key new review-bot --role reviewer --home DIR
#   gate key new ci --role runner --home DIR
#   gate key new dana --role approver,operator --home DIR
version: 1
remote: ${scalar(remote)}
target: ${scalar(target)}

# A change is reviewed once, and tested as it will land. With fast-forward, it must be built on the tip instead.
landing: queue

# Who may propose, and from which refs. Add paths: [/src/] to a builder to confine it.
builders:${block(duties.builders.flatMap((name) => [`${scalar(name)}:`, `  refs: ${laneOf(name)}`]))}

# With "run: npm test", and perhaps "reports: [junit.xml]", gate runner runs a check. Without, CI uses gate attest.
checks:${block(duties.check ? checkLines(duties.check) : [])}

# Add "count: 2" for two opinions, or "other_family: true" for a model that is not the builder's.
reviews:${block(duties.reviews.flatMap((review) => [`${review}:`, `  reviewers: ["@${REVIEW_TEAMS[review]}"]`]))}

approvals:
  maintainers:
    approvers: ["@${teamOf("approver")}"]

# What every change needs.
require: [${requiredOf(duties).join(", ")}]

# What a change also needs when it touches CI, dependencies, deployment, access or agents' instructions.
# List more under paths. To see how often that would call a person, run: gate policy simulate
sensitive:
  require: [maintainers]
  paths: []
`;

function addressOf(remote: string): string {
  // A policy's relative path starts at the home, and the user's starts here.
  if (isPath(remote)) return resolve(remote);
  if (!protocolOf(remote).startsWith("http") || !(new URL(remote).username || new URL(remote).password)) return remote;
  const remedy = "Give the address without it. A token goes in secrets/, in a file that gate init will name.";
  throw new GateError("bad_input", "The remote's address holds a credential, and a policy is no secret.", remedy);
}

/** A valid policy that names everyone by the team of their role. */
export function starterPolicy({ remote, target = USUAL_TARGET, ...named }: Protected, duties = USUAL): StarterPolicy {
  const address = addressOf(remote);
  const repository = named.repository ?? /([^/:]*?)(?:\/?\.git)?\/*$/.exec(address)?.[1] ?? "";
  const misnamed = validName.safeParse(repository).error?.issues[0];
  if (misnamed) {
    const problem = `The repository's name, ${repository}, is not valid: ${misnamed.message}.`;
    throw new GateError("usage", problem, "Give it one with --repository NAME");
  }
  const file = `policy/${repository}.yaml`;
  const text = template(address, target.startsWith("refs/") ? target : `refs/heads/${target}`, duties);
  const policy = valueOrThrow(parseYaml(policySchema, file, text), "bad_input");
  return { repository, target: policy.target, file, text };
}
