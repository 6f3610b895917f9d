import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Document, isMap, isSeq, visit } from "yaml";
import { GateError } from "../errors.ts";
import { type Identity, identitySchema } from "../policy/identity.ts";
import { policySchema } from "../policy/schema.ts";
import type { Role } from "../records/fields.ts";
import { type PublicJwk, publicPart } from "../records/signer.ts";
import { type PendingEdit, prepareEdit } from "./enrol-edit.ts";
import { parseYaml } from "./yaml.ts";

export type Profile = Pick<Identity, "name" | "kind" | "roles"> &
  Partial<Pick<Identity, "teams" | "owner" | "family" | "logins">>;

export const keyFileOf = (name: string): string => `keys/${name}.yaml`;

/** The team through which the starter policy names everyone in a role. */
export const teamOf = (role: Role): string => `${role}s`;

export const laneOf = (builder: string): string => `refs/heads/agents/${builder}/`;

export function usualKind(roles: Role[]): Identity["kind"] {
  if (roles.length > 1 || roles.includes("approver") || roles.includes("operator")) return "human";
  return roles.includes("builder") || roles.includes("reviewer") ? "agent" : "service";
}

/** The text of a valid key file. Unless the profile lists teams, the identity joins the team of each of its roles. */
export function keyFileText(
  { name, kind, roles, teams = roles.map(teamOf), ...rest }: Profile,
  key: PublicJwk,
): string {
  const document = new Document({ kind, roles, teams, ...rest, keys: [{ jwk: publicPart(key) }] });
  visit(document, {
    Pair(_, { key, value }) {
      if ((isSeq(value) || isMap(value)) && String(key) !== "keys") value.flow = true;
    },
  });
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  const parsed = parseYaml(identitySchema, keyFileOf(name), text);
  if (parsed.ok) return text;
  const problems = parsed.problems.map(({ message, remedy }) => `${message}. ${remedy}`);
  throw new GateError("usage", problems.join("\n"), "No key was made. For the options, run: gate key new --help");
}

/** The edits that enrol an identity and name it in `repositories`. All are checked before any can be written. */
export function enrolment(home: string, profile: Profile, key: PublicJwk, repositories: string[]): PendingEdit[] {
  const [file, text] = [keyFileOf(profile.name), keyFileText(profile, key)];
  if (existsSync(join(home, file))) {
    const remedy = `Choose another name, or replace its key with: gate key rotate ${profile.name}`;
    throw new GateError("bad_input", `${profile.name} is enrolled already, in ${file}`, remedy);
  }
  const write = (): void => {
    mkdirSync(join(home, "keys"), { recursive: true });
    writeFileSync(join(home, file), text, { flag: "wx", flush: true });
  };
  return [{ file, write }, ...repositories.map((repository) => naming(home, repository, profile))];
}

/** No team can stand in for these: a lane is one builder's own, and most gates have no reader or releaser. */
export const isNamedInPolicy = (role: Role): boolean => role === "builder" || role === "reader" || role === "releaser";

const naming = (home: string, repository: string, { name, roles }: Profile): PendingEdit =>
  prepareEdit(home, `policy/${repository}.yaml`, policySchema, (document, policy) => {
    if (roles.includes("builder") && !Object.hasOwn(policy.builders, name)) {
      const builders = document.get("builders");
      if (isMap(builders) && builders.items.length === 0) builders.flow = false;
      document.setIn(["builders", name], document.createNode({ refs: laneOf(name) }));
    }
    for (const role of ["reader", "releaser"] as const) {
      const list = `${role}s` as const;
      if (!roles.includes(role) || policy[list].includes(name)) continue;
      if (document.has(list)) document.addIn([list], name);
      else document.set(list, document.createNode([name], { flow: true }));
    }
  });

/** Adds a key, and ends the others at `until`, in seconds since 1970. What they have signed still counts. */
export const rotation = (home: string, name: string, key: PublicJwk, until: number): PendingEdit =>
  prepareEdit(home, enrolledFile(home, name), identitySchema, (document, { keys }) => {
    for (const [index, { expires = Infinity, revoked }] of keys.entries()) {
      const time = new Date(until * 1000).toISOString().replace(".000", "");
      if (!revoked && expires > until) document.setIn(["keys", index, "expires"], time);
    }
    if (keys.length === 0) document.set("keys", document.createNode([]));
    document.addIn(["keys"], document.createNode({ jwk: document.createNode(publicPart(key), { flow: true }) }));
  });

/** Revokes the key that `which` names by its id or its x, or else every key of the identity. */
export function revocation(home: string, name: string, which?: string): PendingEdit & { kids: string[] } {
  const kids: string[] = [];
  const pending = prepareEdit(home, enrolledFile(home, name), identitySchema, (document, { keys }) => {
    for (const [index, { kid, jwk }] of keys.entries()) {
      if (which && which !== kid && which !== jwk.x) continue;
      document.setIn(["keys", index, "revoked"], true);
      kids.push(kid);
    }
    if (kids.length > 0) return;
    const remedy = `Nothing was revoked. Its keys are: ${keys.map(({ kid }) => kid).join(", ") || "none"}`;
    throw new GateError("not_found", `${name} has no such key.`, remedy);
  });
  return { ...pending, kids };
}

function enrolledFile(home: string, name: string): string {
  if (existsSync(join(home, keyFileOf(name)))) return keyFileOf(name);
  throw new GateError("not_found", `${name} is not enrolled in ${home}`, "Check the name against the files in keys/");
}
