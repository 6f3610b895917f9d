import * as z from "zod";
import { isLoopback } from "../loopback.ts";
import { loosePins } from "./oidc-trust.ts";

const PROVIDERS = {
  github: { issuer: "https://token.actions.githubusercontent.com", keys: "/.well-known/jwks" },
  gitlab: { issuer: "https://gitlab.com", keys: "/oauth/discovery/keys" },
};

const CLAIMS = [
  ["sub", "ref", "ref_type", "ref_protected", "environment", "runner_environment"],
  ["repository", "repository_id", "repository_owner_id", "actor_id", "event_name"],
  ["workflow_ref", "workflow_sha", "job_workflow_ref", "job_workflow_sha"],
  ["project_path", "project_id", "namespace_id", "user_id", "runner_id", "pipeline_source"],
  ["ref_path", "ci_config_ref_uri", "ci_config_sha"],
] as const;

/** For each pinned claim, the values that it may have. */
export type Pins = Partial<Record<(typeof CLAIMS)[number][number], string[]>>;

/** An issuer of CI tokens, and which of its jobs speak for one runner. */
export interface Issuer {
  provider: keyof typeof PROVIDERS;
  issuer: string;
  keys_url: string;
  claims: Pins;
}

function isSafeAddress(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, username, password } = new URL(text);
  const isLocal = protocol === "http:" && isLoopback(hostname);
  return (protocol === "https:" || isLocal) && !username && !password;
}

const address = z.string().refine(isSafeAddress, "must be an https:// address. Write it with no credentials in it.");

const value = z.union([z.string().min(1), z.int(), z.boolean()]);

const pin = z
  .union([value, z.array(value).min(1)], {
    error: ({ input }) =>
      input === null
        ? "is null, which pins nothing. Remove it. GitLab gives a null ci_config_sha to a pipeline defined in another project: define it in this one."
        : "must be a value or a list of values. Put each in quotes.",
  })
  .transform((values) => [values].flat().map(String));

export const issuerSchema = z
  .strictObject({
    provider: z.enum(["github", "gitlab"]).describe("Whose claims these are: GitHub Actions' or GitLab's."),
    issuer: address.optional().describe("The tokens' iss, on a server of your own."),
    keys_url: address.optional().describe("Where the issuer publishes its keys, if not in the provider's usual place."),
    claims: z
      .partialRecord(z.enum(CLAIMS.flat()), pin)
      .describe("What a token must say. A list allows any of its values."),
  })
  .transform(({ provider, claims, issuer = PROVIDERS[provider].issuer, keys_url }, context): Issuer => {
    for (const { path, message, remedy } of loosePins(provider, claims)) {
      context.addIssue({ code: "custom", path: ["claims", ...path], message: `${message}. ${remedy}` });
    }
    const exact = issuer.replace(/\/$/, "");
    return { provider, issuer: exact, keys_url: keys_url ?? exact + PROVIDERS[provider].keys, claims };
  });
