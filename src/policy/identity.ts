import * as z from "zod";
import { line, name, type Role, role } from "../records/fields.ts";
import { type PublicJwk, thumbprint } from "../records/signer.ts";
import { instant } from "./dates.ts";
import { type Issuer, issuerSchema } from "./oidc.ts";
import { publicJwk } from "./public-key.ts";

export interface Key {
  /** The RFC 7638 thumbprint. */
  kid: string;
  jwk: PublicJwk;
  /** Seconds since 1970. No new records from then on; those already received still count. */
  expires?: number;
  revoked: boolean;
}

/** Plain JSON, so that the journal can hold it as it is. `family`, `logins` and `emails` are in lower case. */
export interface Identity {
  name: string;
  kind: "agent" | "service" | "human";
  roles: Role[];
  teams: string[];
  owner?: string;
  family?: string;
  models?: string[];
  logins: string[];
  emails: string[];
  /** Empty for an identity that only a relay or an issuer speaks for. */
  keys: Key[];
  oidc?: Issuer;
}

const key = z
  .strictObject({
    jwk: publicJwk.describe("An Ed25519 public key."),
    expires: instant.optional().describe("No new records from this date (00:00 UTC) or time. Earlier ones count."),
    revoked: z.boolean().default(false).describe("Nothing that this key signed permits anything any more."),
  })
  .transform((entry): Key => ({ kid: thumbprint(entry.jwk), ...entry }));

const login = z
  .string()
  .regex(/^\w[\w.-]{0,99}(\[bot\])?$/, "must be a forge login. Write it without the @, as in dana or dependabot[bot].")
  .toLowerCase();

const email = z
  .string()
  .regex(/^[^\s@]+@[^\s@]+$/, "must be an email address")
  .toLowerCase();

// Families are compared as text, so letter case and look-alike letters must not make two of one.
const family = z
  .string()
  .trim()
  .regex(/^[A-Za-z0-9][\w .-]{0,99}$/, "must be 1 to 100 ASCII letters, digits, spaces, '.', '_' or '-'")
  .toLowerCase();

/** A key file: an `Identity` but for its name, which is the file's. */
export const identitySchema = z
  .strictObject({
    kind: z.enum(["agent", "service", "human"]).describe("Only a human may hold several roles, or be an approver."),
    roles: z.array(role).min(1).describe("What it may sign, in the repositories whose policy names it."),
    teams: z.array(name).default([]).describe('A policy may say "@team" wherever it lists identities.'),
    owner: line.optional().describe("The person who answers for it."),
    family: family.optional().describe("The family of its model, for reviews with other_family. Case is ignored."),
    models: z.array(line).min(1).optional().describe("Its verdicts approve only when one of these models answered."),
    logins: z.array(login).default([]).describe("Its logins on the forge, for CODEOWNERS and pull requests."),
    emails: z.array(email).default([]).describe("Its addresses, for CODEOWNERS."),
    keys: z.array(key).default([]).describe("Its public keys. None is needed if only a relay speaks for it."),
    oidc: issuerSchema.optional().describe("For a runner, in place of keys: the CI jobs that speak for it."),
  })
  .superRefine(({ kind, roles, keys, oidc }, context) => {
    const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: "custom", path, message });
    if (kind !== "human" && roles.includes("approver")) {
      refuse(["roles"], "only a human may be an approver. Give this identity another role, such as reviewer.");
    } else if (kind !== "human" && new Set(roles).size > 1) {
      refuse(["roles"], "only a human may hold several roles. Make an identity, with its own key, for each role.");
    }
    if (oidc && (kind === "human" || roles.some((each) => each !== "runner"))) {
      refuse(["oidc"], "an issuer can speak only for a service that is a runner. Give this identity keys instead.");
    } else if (oidc && keys.length > 0) {
      refuse(["oidc"], "an identity has keys or an issuer, not both. Make an identity for each.");
    }
    const seen = new Set<string>();
    for (const [index, { jwk }] of keys.entries()) {
      if (seen.has(jwk.x)) refuse(["keys", index], "this key is listed twice. Keep one entry for it.");
      seen.add(jwk.x);
    }
  });
