import { createPrivateKey } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { GateError } from "../errors.ts";
import { type Address, addressOf } from "../forge/address.ts";
import type { TokenSource } from "../forge/octokit.ts";
import { type Credential, isPath, protocolOf, type Remote } from "../git/remote.ts";
import type { ForgeRule, Purpose } from "../policy/forge.ts";
import type { Side } from "./gate-keys.ts";

/** The name that GitHub expects beside a token. GitLab and Gitea take any. */
const DEFAULT_USERNAME = "x-access-token";

/** Under secrets/. The promoter's folder holds the push credential, and nothing else does. */
const FOLDERS: Record<Purpose, string> = {
  read: "api",
  push: "promoter",
  publish: "api/publish",
  dispatch: "api/dispatch",
};

const stemOf = (home: string, repository: string, purpose: Purpose): string =>
  resolve(home, "secrets", FOLDERS[purpose], encodeURIComponent(repository));

export const tokenFileOf = (home: string, repository: string, purpose: Purpose): string =>
  `${stemOf(home, repository, purpose)}.token`;

const appKeyFileOf = (home: string, side: Side, id: number): string => resolve(home, "secrets", side, `app-${id}.pem`);

export const relayKeyFileOf = (home: string, relay: string): string => resolve(home, "secrets", "api", `${relay}.jwk`);

const secretIn = (file: string): Promise<string | undefined> =>
  readFile(file, "utf8").then(
    (text) => text.trim(),
    (cause: NodeJS.ErrnoException) => {
      if (cause.code === "ENOENT") return undefined;
      throw new GateError("config_invalid", `Cannot read ${file}: ${cause.code}.`, "Let the gate's account read it.");
    },
  );

export const webhookSecretOf = (home: string, repository: string): Promise<string | undefined> =>
  secretIn(`${stemOf(home, repository, "read")}.webhook-secret`);

export async function tokenIn(file: string): Promise<Credential> {
  const text = await secretIn(file);
  if (text === undefined) return { kind: "none" };
  const [, username = DEFAULT_USERNAME, token] = /^(?:([!-9;-~]+):)?([!-9;-~][!-~]*)(?<!:)$/.exec(text) ?? [];
  if (token) return { kind: "token", username, token };
  const remedy = "Save it as UTF-8 with one line: the token, or user:token.";
  throw new GateError("config_invalid", `${file} does not hold a token alone on one line of UTF-8.`, remedy);
}

function sshKeyAt(stem: string): Credential {
  const [keyFile, knownHostsFile] = [`${stem}.ssh-key`, `${stem}.known_hosts`];
  const missing = [keyFile, knownHostsFile].find((file) => !existsSync(file));
  if (!missing) return { kind: "ssh", keyFile, knownHostsFile };
  const remedy = `Put a private key with no passphrase in ${keyFile}, and the host's public key in ${knownHostsFile}.`;
  throw new GateError("config_invalid", `The remote uses SSH, and ${missing} is missing.`, remedy);
}

async function appKeyIn(file: string): Promise<string> {
  const text = await secretIn(file);
  try {
    return String(createPrivateKey(text ?? "").export({ type: "pkcs8", format: "pem" }));
  } catch {
    const message = `${file} ${text === undefined ? "is missing" : "is not a private key in PEM"}.`;
    throw new GateError(
      "config_invalid",
      message,
      "Generate a private key on the App's page, and save it there as it is.",
    );
  }
}

interface AppUse {
  home: string;
  address: Address;
  apps: ForgeRule["apps"];
  id: number;
  purpose: Purpose;
  signal?: AbortSignal;
}

export async function appTokens({ home, address, apps, id, purpose, signal }: AppUse): Promise<TokenSource> {
  const side = purpose === "push" ? "promoter" : "api";
  const strayKey = side === "api" && apps?.push && appKeyFileOf(home, "api", apps.push);
  const privateKey = async (): Promise<string> => {
    if (!strayKey || !existsSync(strayKey)) return appKeyIn(appKeyFileOf(home, side, id));
    const remedy = "Delete that key on the App's page and here. Put a new one in secrets/promoter/ alone.";
    throw new GateError(
      "config_invalid",
      `${strayKey} is the key of the App that pushes, and the API can read it.`,
      remedy,
    );
  };
  const { AppTokens } = await import("../forge/app.ts");
  return new AppTokens(address, { id, privateKey }, purpose, signal);
}

/** A repository's remote as one side of the gate reaches it: with a credential from that side's folder alone. */
export function remoteOf(home: string, side: Side, repository: string, url: string, forge?: ForgeRule): Remote {
  const purpose = side === "api" ? "read" : "push";
  const id = forge?.apps?.[purpose];
  let minted: Promise<TokenSource> | undefined;
  return {
    url: isPath(url) ? resolve(home, url) : url,
    async credential() {
      const protocol = protocolOf(url);
      if (protocol === "ssh") return sshKeyAt(stemOf(home, repository, purpose));
      if (!protocol.startsWith("http")) return { kind: "none" };
      if (!id) return tokenIn(tokenFileOf(home, repository, purpose));
      minted ??= appTokens({ home, address: addressOf(url, forge), apps: forge.apps, id, purpose });
      const token = await (await minted).token().catch((error: GateError) => {
        // To git's callers, a forge that gives no token is a remote that cannot be reached.
        throw new GateError("remote_unavailable", `Cannot get a token for ${url}: ${error.message}`, error.remedy);
      });
      return { kind: "token", username: DEFAULT_USERNAME, token };
    },
  };
}
