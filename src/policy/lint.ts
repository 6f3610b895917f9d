import type { Role } from "../records/fields.ts";
import { plural, some } from "../text.ts";
import type { Identity } from "./identity.ts";
import { type Keyring, mayRead, type Roster, rostersOf } from "./keyring.ts";
import { idlePatterns } from "./lint-patterns.ts";
import { nearest } from "./nearest.ts";
import type { Policy } from "./schema.ts";
import type { Flaw } from "./structure.ts";

export interface Findings {
  /** What can never be met with these identities. */
  errors: Flaw[];
  /** What works, but probably not as meant. */
  warnings: Flaw[];
}

/**
 * Checks a valid policy against the key files. None of this stops a policy from loading: removing a reviewer must not
 * halt the gate. `paths` are the repository's files, if known. Given `now`, in seconds, an expired key counts as none.
 */
export function lint(policy: Policy, keyring: Keyring, paths?: readonly string[], now = 0): Findings {
  const canSign = ({ keys, oidc }: Identity) =>
    oidc !== undefined || keys.some(({ revoked, expires = Infinity }) => !revoked && now < expires);
  const cast: Cast = { policy, keyring, canSign };
  return {
    errors: [
      ...builders(cast),
      ...rostersOf(policy).flatMap((roster) => [...listed(cast, roster)]),
      ...quorums(cast),
      ...dispatches(policy),
    ],
    warnings: [...unusedRequirements(policy), ...shutOutOwners(cast), ...(paths ? idlePatterns(policy, paths) : [])],
  };
}

interface Cast {
  policy: Policy;
  keyring: Keyring;
  canSign(identity: Identity): boolean;
}

function* builders(cast: Cast): Iterable<Flaw> {
  for (const [name, { refs, pull_requests }] of Object.entries(cast.policy.builders)) {
    const path = ["builders", name];
    yield* named(cast, path, name, "builder", refs !== undefined);
    if (!pull_requests) continue;
    if (!cast.policy.forge?.relay) {
      yield { path: [...path, "pull_requests"], message: "no relay proposes them", remedy: "Name one in forge.relay." };
    }
    if (cast.keyring.get(name)?.logins.length === 0) {
      const message = `no pull request can be known as ${name}'s`;
      yield { path: [...path, "pull_requests"], message, remedy: `Add logins to keys/${name}.yaml` };
    }
  }
}

function* listed(cast: Cast, { at, list, role }: Roster): Iterable<Flaw> {
  for (const [index, entry] of list.entries()) {
    const path = role === "relay" ? at : [...at, index];
    if (entry.startsWith("@")) yield* team(cast, path, entry.slice(1), role);
    else yield* named(cast, path, entry, role, role !== "builder");
    if (role === "builder" && cast.keyring.get(entry) && !Object.hasOwn(cast.policy.builders, entry)) {
      yield { path, message: `${entry} may not propose here`, remedy: "Add it under builders, or remove it." };
    }
  }
}

function* named(cast: Cast, path: Flaw["path"], name: string, role: Role | undefined, signs: boolean): Iterable<Flaw> {
  const identity = cast.keyring.get(name);
  if (!identity) {
    const others = role ? cast.keyring.identities.filter(({ roles }) => roles.includes(role)) : cast.keyring.identities;
    const guess = nearest(name, namesOf(others));
    const enrol = `enrol it with: gate key new ${name} --role ${role ?? "reader"} --home DIR`;
    yield {
      path,
      message: `${name} has no valid key file`,
      remedy: `${guess ? `Did you mean ${guess}? If not,` : "To use it,"} ${enrol}`,
    };
  } else if (role && !identity.roles.includes(role)) {
    const remedy = `Name another identity, or change roles in keys/${name}.yaml`;
    yield { path, message: `${name} does not hold the role ${role}`, remedy };
  } else if (signs && !cast.canSign(identity)) {
    yield { path, message: `${name} has no key that can still sign`, remedy: `Add a new key to keys/${name}.yaml` };
  }
}

function* team({ keyring }: Cast, path: Flaw["path"], name: string, role: Role | undefined): Iterable<Flaw> {
  const members = keyring.identities.filter(({ teams }) => teams.includes(name));
  if (members.length === 0) {
    const guess = nearest(
      name,
      keyring.identities.flatMap(({ teams }) => teams),
    );
    const add = guess ? `Did you mean @${guess}? If not, add` : "Add";
    const remedy = `${add} teams: [${name}] to its members' key files.`;
    yield { path, message: `the team @${name} is empty`, remedy };
  } else if (role && !members.some(({ roles }) => roles.includes(role))) {
    yield { path, message: `no member of @${name} holds the role ${role}`, remedy: "Add one to the team." };
  }
}

interface Quorum {
  path: Flaw["path"];
  list: string[];
  role: Role;
  count: number;
  other_family?: boolean;
}

function quorumsOf({ checks, reviews, approvals, override }: Policy): Quorum[] {
  const quorums: Quorum[] = [];
  for (const [name, { runners }] of Object.entries(checks)) {
    quorums.push({ path: ["checks", name], list: runners, role: "runner", count: 1 });
  }
  for (const [name, { reviewers, count, other_family }] of Object.entries(reviews)) {
    quorums.push({ path: ["reviews", name], list: reviewers, role: "reviewer", count, other_family });
  }
  for (const [name, { approvers, count }] of Object.entries(approvals)) {
    // With no approvers, CODEOWNERS alone says who may approve.
    if (approvers.length > 0) quorums.push({ path: ["approvals", name], list: approvers, role: "approver", count });
  }
  if (override) quorums.push({ path: ["override"], list: override.signers, role: "approver", count: override.count });
  return quorums;
}

/** Each requirement must be within reach of every builder, who never counts for its own change. */
function* quorums({ policy, keyring, canSign }: Cast): Iterable<Flaw> {
  const authors = Object.keys(policy.builders).flatMap((name) => keyring.get(name) ?? []);
  for (const { path, list, role, count, other_family } of quorumsOf(policy)) {
    const able = keyring.listed(list, role).filter(canSign);
    const needs = `needs ${plural(count, role)}`;
    if (able.length < count) {
      const has = able.length > 0 ? `only ${some(namesOf(able))}` : "nobody";
      yield { path, message: `${needs}, and ${has} can sign`, remedy: `List or enrol more ${role}s.` };
      continue;
    }

    const counts = (signer: Identity, author: Identity) =>
      signer !== author && (!other_family || isOtherFamily(signer, author));
    const stuck = authors.filter((author) => able.filter((signer) => counts(signer, author)).length < count);
    if (stuck.length === 0) continue;
    const who = other_family ? "of another family" : "besides the author";
    yield {
      path,
      message: `${needs} ${who}, which changes by ${some(namesOf(stuck))} can never have`,
      remedy: other_family
        ? "Declare family in the key files of reviewers and agent builders, and list reviewers of other families."
        : `List more ${role}s.`,
    };
  }
}

const isOtherFamily = ({ family }: Identity, author: Identity): boolean =>
  family !== undefined && (author.kind !== "agent" || (author.family !== undefined && author.family !== family));

function* dispatches({ checks, forge }: Policy): Iterable<Flaw> {
  for (const [name, { dispatch }] of Object.entries(checks)) {
    if (!dispatch || forge) continue;
    const message = "there is no forge on which to start this workflow";
    yield { path: ["checks", name, "dispatch"], message, remedy: "Add forge: { kind: github } to the policy." };
  }
}

function* unusedRequirements(policy: Policy): Iterable<Flaw> {
  const lists = [policy, policy.sensitive, ...Object.values(policy.sensitive.groups), ...policy.rules];
  const required = new Set(lists.flatMap(({ require = [] }) => require));
  for (const section of ["checks", "reviews", "approvals"] as const) {
    for (const name of Object.keys(policy[section]).filter((name) => !required.has(name))) {
      const remedy = "Add it to a require list, unless it is meant for tasks alone.";
      yield { path: [section, name], message: "nothing in the policy requires this", remedy };
    }
  }
}

function* shutOutOwners({ policy, keyring }: Cast): Iterable<Flaw> {
  const shutOut = keyring.identities.filter((person) => person.roles.includes("approver") && !mayRead(policy, person));
  for (const [name, { codeowners }] of Object.entries(policy.approvals)) {
    if (!codeowners || shutOut.length === 0) continue;
    const message = `${some(namesOf(shutOut))} may not read this repository, and so cannot approve as an owner`;
    yield { path: ["approvals", name, "codeowners"], message, remedy: "Add those who own paths here to readers." };
  }
}

const namesOf = (identities: Identity[]): string[] => identities.map(({ name }) => name);
