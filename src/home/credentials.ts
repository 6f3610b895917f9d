import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { GateError } from "../errors.ts";
import { type Credential, isPath, protocolOf, type Remote } from "../git/remote.ts";

/** The name that GitHub expects beside a token. GitLab and Gitea take any. */
const DEFAULT_USERNAME = "x-access-token";

async function tokenIn(file: string): Promise<Credential> {
  const text = await readFile(file, "utf8").catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === "ENOENT") return undefined;
    throw new GateError("config_invalid", `Cannot read ${file}: ${cause.code}.`, "Let the gate's account read it.");
  });
  if (text === undefined) return { kind: "none" };
  const [, username = DEFAULT_USERNAME, token] = /^(?:([!-9;-~]+):)?([!-9;-~][!-~]*)(?<!:)$/.exec(text.trim()) ?? [];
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

/** A repository's remote as one side of the gate reaches it: with a credential from that side's folder alone. */
export function remoteOf(homeDir: string, side: "api" | "promoter", repository: string, url: string): Remote {
  const stem = resolve(homeDir, "secrets", side, encodeURIComponent(repository));
  return {
    url: isPath(url) ? resolve(homeDir, url) : url,
    async credential() {
      const protocol = protocolOf(url);
      if (protocol === "ssh") return sshKeyAt(stem);
      return protocol.startsWith("http") ? tokenIn(`${stem}.token`) : { kind: "none" };
    },
  };
}
