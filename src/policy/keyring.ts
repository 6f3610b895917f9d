import type { Role } from "../records/fields.ts";
import type { Claims } from "../records/oidc.ts";
import { jsonDigest } from "./digest.ts";
import type { Identity, Key } from "./identity.ts";
import type { Issuer } from "./oidc.ts";
import type { Policy } from "./schema.ts";

/** The identities in force at one time. No two may share a key or a login: `Home` leaves out those that do. */
export class Keyring {
  /** In order of name. */
  readonly identities: Identity[];
  readonly digest: string;
  readonly #byName = new Map<string, Identity>();
  readonly #byKid = new Map<string, { identity: Identity; key: Key }>();
  readonly #byLogin = new Map<string, Identity>();

  constructor(identities: Identity[]) {
    this.identities = identities.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    this.digest = jsonDigest(this.identities);
    for (const identity of this.identities) {
      this.#byName.set(identity.name, identity);
      for (const key of identity.keys) this.#byKid.set(key.kid, { identity, key });
      for (const login of identity.logins) this.#byLogin.set(login.toLowerCase(), identity);
    }
  }

  get(name: string): Identity | undefined {
    return this.#byName.get(name);
  }

  /** Finds revoked and expired keys too. */
  byKid(kid: string): { identity: Identity; key: Key } | undefined {
    return this.#byKid.get(kid);
  }

  /** The runner for whom a CI token with these claims speaks. One that fits two speaks for neither. */
  byClaims(claims: Claims): { identity: Identity; issuer: Issuer } | undefined {
    const [identity, rival] = this.identities.filter(({ oidc }) => oidc && meetsPins(oidc, claims));
    return identity?.oidc && !rival ? { identity, issuer: identity.oidc } : undefined;
  }

  byLogin(login: string): Identity | undefined {
    return this.#byLogin.get(login.toLowerCase());
  }

  /** Those that a policy's list names and that hold the role. */
  listed(list: readonly string[], role: Role): Identity[] {
    return this.identities.filter((identity) => identity.roles.includes(role) && isListed(list, identity));
  }
}

/** A claim that is absent or null meets no pin. */
const meetsPins = ({ issuer, claims: pins }: Issuer, claims: Claims): boolean =>
  claims.iss === issuer &&
  Object.entries(pins).every(([name, allowed]) => {
    const said = claims[name];
    return typeof said !== "object" && said !== undefined && allowed.includes(String(said));
  });

/** Whether a policy's list names the identity, or a team of its as "@team". */
export const isListed = (list: readonly string[], { name, teams }: Pick<Identity, "name" | "teams">): boolean =>
  list.includes(name) || teams.some((team) => list.includes(`@${team}`));

export const mayRead = (policy: Policy, identity: Identity): boolean =>
  identity.roles.includes("operator") ||
  Object.hasOwn(policy.builders, identity.name) ||
  rostersOf(policy).some(({ list }) => isListed(list, identity));

/** A list of identities in a policy: where it is, and the role that it calls for, if any. */
export interface Roster {
  at: string[];
  list: string[];
  role?: Role;
}

/** Every place but `builders` where a policy names identities. */
export function rostersOf({
  checks,
  reviews,
  approvals,
  sensitive,
  readers,
  releasers,
  override,
  forge,
}: Policy): Roster[] {
  const rosters: Roster[] = [];
  const add = (at: string[], list: string[] | undefined, role?: Role) => list && rosters.push({ at, list, role });
  for (const [name, check] of Object.entries(checks)) add(["checks", name, "runners"], check.runners, "runner");
  for (const [name, rule] of Object.entries(reviews)) add(["reviews", name, "reviewers"], rule.reviewers, "reviewer");
  for (const [name, { approvers }] of Object.entries(approvals)) {
    add(["approvals", name, "approvers"], approvers, "approver");
  }
  for (const [name, group] of Object.entries(sensitive.groups)) {
    add(["sensitive", "groups", name, "builders"], group.builders, "builder");
  }
  add(["readers"], readers);
  add(["releasers"], releasers, "releaser");
  add(["override", "signers"], override?.signers, "approver");
  if (forge?.relay) add(["forge", "relay"], [forge.relay], "relay");
  return rosters;
}
