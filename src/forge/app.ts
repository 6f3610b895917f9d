import { createAppAuth } from "@octokit/auth-app";
import type { Octokit } from "@octokit/rest";
import { GateError } from "../errors.ts";
import type { Purpose } from "../policy/forge.ts";
import { Serial } from "../turns.ts";
import type { Address } from "./address.ts";
import { octokitFor, type TokenSource } from "./octokit.ts";

export interface App {
  id: number;
  /** In PEM. */
  privateKey(): Promise<string>;
}

type Permissions = Record<string, "read" | "write">;

/** The most that a token for each purpose may do. */
const PERMISSIONS: Record<Purpose, Permissions> = {
  read: { contents: "read", pull_requests: "read" },
  push: { contents: "write", workflows: "write" },
  publish: { checks: "write", pull_requests: "write", issues: "write" },
  dispatch: { actions: "write" },
};

/** With any of these an App can write code, or lift the rules that keep others from it. */
const POWERS = ["contents", "workflows", "administration", "organization_administration"];

/** A token is replaced while it has longer to live than the slowest fetch or push takes. */
const MARGIN_MS = 15 * 60_000;

/** A narrowed token is no safeguard against whoever holds the key, so the App itself must be harmless. */
function assertCannotPush({ id }: App, purpose: Purpose, granted: Record<string, string | undefined>): void {
  const powers = POWERS.filter((name) => granted[name] && granted[name] !== "read");
  if (powers.length === 0) return;
  throw new GateError(
    "config_invalid",
    `App ${id}, for ${purpose}, may write ${powers.join(" and ")}. The API holds its key, and so could get round the promoter.`,
    `Take that permission from the App, or name another under forge.apps.${purpose} and delete this one's key.`,
  );
}

/** Short-lived tokens of a GitHub App, for one repository and one purpose. */
export class AppTokens implements TokenSource {
  readonly #address: Address;
  readonly #app: App;
  readonly #purpose: Purpose;
  readonly #asApp: Octokit;
  readonly #serial = new Serial();
  #held?: { token: string; until: number };

  constructor(address: Address, app: App, purpose: Purpose, signal?: AbortSignal) {
    this.#address = address;
    this.#app = app;
    this.#purpose = purpose;
    const token = async (): Promise<string> =>
      (await createAppAuth({ appId: app.id, privateKey: await app.privateKey() })({ type: "app" })).token;
    this.#asApp = octokitFor(address, { token }, signal);
  }

  token(): Promise<string> {
    return this.#serial.run(async () => {
      if (!this.#held || Date.now() >= this.#held.until) this.#held = await this.#mint();
      return this.#held.token;
    });
  }

  discard(token: string): void {
    if (this.#held?.token === token) this.#held = undefined;
  }

  /** The installation is read each time, since its owner can widen it while the gate runs. */
  async #mint(): Promise<{ token: string; until: number }> {
    const { repo } = this.#address;
    const { data: installation } = await this.#asApp.rest.apps.getRepoInstallation(repo);
    if (this.#purpose !== "push") assertCannotPush(this.#app, this.#purpose, installation.permissions);
    // To ask for what was not granted is an error, and workflows and issues are optional.
    const wanted = Object.entries(PERMISSIONS[this.#purpose]).filter(([name]) => name in installation.permissions);
    const { data } = await this.#asApp.rest.apps.createInstallationAccessToken({
      installation_id: installation.id,
      repositories: [repo.repo],
      permissions: { metadata: "read", ...Object.fromEntries(wanted) },
    });
    return { token: data.token, until: Date.parse(data.expires_at) - MARGIN_MS };
  }
}
