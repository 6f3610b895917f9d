import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { exported, shellWords } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import { laneOf } from "../../home/enrol.ts";
import { assertVacant, initHome } from "../../home/init.ts";
import { type Protected, type StarterPolicy, starterPolicy } from "../../home/init-policy.ts";
import { exposureOf, usualKeyFile } from "../../home/private-key-place.ts";
import { readSettings } from "../../home/settings.ts";
import { name as validName } from "../../records/fields.ts";
import { PRESETS } from "../../review/settings.ts";
import { type Line, section, table } from "../lines.ts";
import { type Keeping, keepKey } from "../new-key.ts";
import { keyIn, urlOf } from "./places.ts";
import { type FleetPlan, planFleet } from "./plan.ts";

export interface FleetOptions extends Omit<Keeping, "out"> {
  home: string;
  listen?: string;
  builders?: number;
  reviewers?: string[];
  check?: string;
  network?: string[];
  name?: string;
  keys?: string;
}

type Environment = { GATE_URL: string; GATE_KEY: string };

export interface MadeFleet {
  person: { name: string; env: Environment };
  builders: { name: string; lane: string; env: Environment; mcp: object }[];
  reviewers: { name: string; review: string; needs: string[]; env: Environment }[];
}

function loginName(): string {
  const login = validName.safeParse(process.env.USER ?? userInfo().username).data;
  return login ?? "owner";
}

/** Before any key is written, so that a refusal leaves nothing behind. */
function assertPrivate(keys: string, home: string, { members }: FleetPlan): void {
  const remedy = "Nothing was changed. Choose a private folder for the keys with --keys DIR";
  const isInHome = join(keys, sep).startsWith(join(resolve(home), sep));
  const exposure = isInHome ? `the gate's home ${resolve(home)}` : exposureOf(keyIn(keys, "any"));
  if (exposure) throw new GateError("bad_input", `The private keys in ${keys} would be inside ${exposure}`, remedy);
  const taken = members.map(({ name }) => keyIn(keys, name)).find((file) => existsSync(file));
  if (taken) throw new GateError("bad_input", `${taken} exists, and a key is never overwritten.`, remedy);
}

export async function makeFleet(
  id: string,
  guarded: Protected,
  options: FleetOptions,
): Promise<{ policy: StarterPolicy; fleet: MadeFleet }> {
  const { home, listen, builders = 1, reviewers = [], check, network = [], name: person = loginName() } = options;
  const keys = resolve(options.keys ?? dirname(usualKeyFile(person, id)));
  const plan = planFleet({ person, builders, reviewers, check, network, keys });
  const policy = starterPolicy(guarded, plan.duties);
  assertVacant(home, [policy, ...plan.files]);
  assertPrivate(keys, home, plan);
  // The person's key is first, since asking for its passphrase is the last step that can be refused.
  for (const { name, kind, key } of plan.members)
    await keepKey(key, kind, keyIn(keys, name), kind === "human" ? options : { passphrase: false });
  initHome(home, id, policy, { listen, files: plan.files, settings: plan.settings });

  const GATE_URL = urlOf(readSettings(home));
  const envOf = (name: string): Environment => ({ GATE_URL, GATE_KEY: keyIn(keys, name) });
  const fleet: MadeFleet = {
    person: { name: person, env: envOf(person) },
    builders: plan.duties.builders.map((name) => ({
      name,
      lane: laneOf(name),
      env: envOf(name),
      mcp: { mcpServers: { gate: { command: "gate", args: ["mcp"], env: envOf(name) } } },
    })),
    reviewers: plan.reviewers.map(({ name, review, preset }) => ({
      name,
      review,
      needs: preset ? PRESETS[preset].env : [],
      env: envOf(name),
    })),
  };
  return { policy, fleet };
}

export function fleetLines({ person, builders, reviewers }: MadeFleet, home: string): Line[] {
  const duties = reviewers.map(({ name, review, needs }) => [
    name,
    `reviews for ${review}`,
    needs.map((each) => `needs ${each}`).join(", "),
  ]);
  return [
    ...builders.flatMap(({ name, lane, env, mcp }) =>
      section(
        name,
        table([
          ["lane", lane],
          ["shell", exported(env)],
          ["MCP", JSON.stringify(mcp)],
        ]),
      ),
    ),
    ...section(`Reviewers, whose settings and budgets are in ${join(home, "reviewers")}`, table(duties)),
    ...section(`You are ${person.name}, who approves and operates. In your own shell, never an agent's:`, [
      exported(person.env),
    ]),
    "",
    "An agent that runs under this account can edit the home and read the other agents' keys, so for it the gate is advisory.",
    ...section("Start the gate and its workers:", [shellWords("gate", "serve", "--workers", "--home", home)]),
  ];
}
