import type { Octokit } from "@octokit/rest";
import { GateError } from "../errors.ts";
import { appTokens, tokenFileOf, tokenIn } from "../home/credentials.ts";
import type { Purpose } from "../policy/forge.ts";
import type { Policy } from "../policy/schema.ts";
import { type Address, addressOf } from "./address.ts";

/** A repository's forge, as one credential reaches it. A call that fails throws a `ForgeError`. */
export interface Forge extends Address {
  octokit: Octokit;
  /** The id of the GitHub App that is calling, unless a stored token is. */
  app?: number;
}

export interface Calling {
  home: string;
  repository: string;
  policy: Policy;
  purpose: Purpose;
  /** Ends the calls that are under way. */
  signal?: AbortSignal;
}

/**
 * Makes no call yet, and throws if there is no credential: the gate never calls a forge anonymously.
 * Keep the result for as long as the policy is the same, since it holds tokens and what is known of rate limits.
 */
export async function connectForge({ home, repository, policy, purpose, signal }: Calling): Promise<Forge> {
  const { forge, remote } = policy;
  if (!forge) throw new GateError("config_invalid", `${repository} has no forge.`, "Add forge to its policy.");
  const address = addressOf(remote, forge);
  const file = tokenFileOf(home, repository, purpose);
  const stored = async (): Promise<string> => {
    const credential = await tokenIn(file);
    if (credential.kind === "token") return credential.token;
    const remedy = `Put a token in ${file}${forge.kind === "github" ? `, or name an App under forge.apps.${purpose}` : ""}`;
    throw new GateError("config_invalid", `${repository} has no ${purpose} credential for its forge.`, remedy);
  };
  const app = forge.apps?.[purpose];
  if (!app) await stored();
  const source = app
    ? await appTokens({ home, address, apps: forge.apps, id: app, purpose, signal })
    : { token: stored };
  const { octokitFor } = await import("./octokit.ts");
  return { ...address, app, octokit: octokitFor(address, source, signal) };
}
