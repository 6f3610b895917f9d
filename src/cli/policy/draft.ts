import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Oid } from "../../change/types.ts";
import { branchName } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import { Clone } from "../../git/clone.ts";
import { placeOf, remotesOf } from "../../git/clone-remotes.ts";
import { isPath } from "../../git/remote.ts";
import { Home } from "../../home/home.ts";
import { valueOrThrow } from "../../home/yaml.ts";
import type { Identity } from "../../policy/identity.ts";
import { type Policy, policySchema } from "../../policy/schema.ts";
import { some } from "../../text.ts";
import type { Printing } from "../output.ts";
import { cloneHere, type InRepository } from "../request.ts";
import { readUserFile } from "../user-file.ts";

export interface Drafting extends Printing, InRepository {
  home: string;
  policy?: string;
  builder?: string;
  repo?: string;
}

/** A policy to try out, and the builder to try it for. With no builder named, no one's scope or exemption applies. */
export interface Draft {
  policy: Policy;
  builder: Pick<Identity, "name" | "teams">;
}

function policyIn(home: Home, repository?: string): Policy {
  const { policies, invalid } = home.current();
  const all = [...policies.keys(), ...invalid.keys()];
  const name = repository ?? (all.length === 1 ? all[0] : undefined);
  const [policy, problems] = name ? [policies.get(name), invalid.get(name)] : [];
  if (policy) return policy;
  if (problems) return valueOrThrow({ ok: false, problems }, "config_invalid");
  const problem = `The policies in ${home.dir} are: ${some(all, 10) || "none"}`;
  throw new GateError("usage", problem, "Name one with --repository NAME, or a draft with --policy FILE");
}

export function draftOf(options: Drafting): Draft {
  const home = options.policy && !existsSync(resolve(options.home, "gate.yaml")) ? undefined : new Home(options.home);
  const policy =
    home && !options.policy ? policyIn(home, options.repository) : readUserFile(policySchema, options.policy ?? "");
  const { builder: name = "" } = options;
  if (name && !Object.hasOwn(policy.builders, name)) {
    throw new GateError(
      "not_found",
      `The policy has no builder ${name}.`,
      `Name one of: ${some(Object.keys(policy.builders), 10)}`,
    );
  }
  return { policy, builder: home?.current().keyring.get(name) ?? { name, teams: [] } };
}

/** The repository at `repo`, else the policy's own if it is on this machine: as its remote, or as the clone that we are in. */
export async function repositoryOf(
  { remote }: Policy,
  { home, repo }: Pick<Drafting, "home" | "repo">,
): Promise<Clone | undefined> {
  if (repo !== undefined) {
    const clone = await Clone.at(repo);
    if (clone) return clone;
    throw new GateError("bad_input", `${repo} is not a git repository.`, "Give --repo the folder of a clone.");
  }
  if (isPath(remote) && existsSync(resolve(home, remote))) return Clone.at(resolve(home, remote));
  const here = await cloneHere();
  return here && (await remotesOf(here)).some(({ url }) => placeOf(url) === placeOf(remote)) ? here : undefined;
}

export const noRepository = (): GateError =>
  new GateError("usage", "The policy's repository is not on this machine.", "Name a clone of it with --repo DIR");

/** The target as a clone last fetched it, or else its own branch of that name. */
export const targetIn = async (clone: Clone, { target }: Policy): Promise<Oid | undefined> =>
  (await clone.commit(`refs/remotes/origin/${branchName(target)}`)) ?? clone.commit(target);
