import { GateError, messageOf } from "../errors.ts";
import { isLoopback } from "../loopback.ts";

export type Credential =
  | { kind: "none" }
  | { kind: "token"; username: string; token: string }
  | { kind: "ssh"; keyFile: string; knownHostsFile: string };

export interface Remote {
  url: string;
  /** Asked before each use, so a credential can be replaced or minted while the gate runs. */
  credential(): Promise<Credential>;
}

/** What git needs to reach a remote. It holds the credential, so it is never logged. */
export interface Access {
  url: string;
  protocol: Protocol;
  config: Record<string, string>;
  env: Record<string, string>;
  secrets: string[];
}

const PROTOCOLS = ["file", "git", "http", "https", "ssh"] as const;
type Protocol = (typeof PROTOCOLS)[number];

const INHERITED = /^((https?|all|no)_proxy|GIT_(PROXY_)?SSL_CA(INFO|PATH))$/i;

const SSH_COMMAND = [
  "ssh -F /dev/null -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30",
  '-o "IdentityFile=$GATE_SSH_KEY" -o IdentitiesOnly=yes -o IdentityAgent=none -o PreferredAuthentications=publickey',
  '-o "UserKnownHostsFile=$GATE_SSH_HOSTS" -o GlobalKnownHostsFile=/dev/null',
  "-o StrictHostKeyChecking=yes -o UpdateHostKeys=no",
].join(" ");

/** The URL is left out of these messages, since a mistyped one may hold a password. */
const unusable = (why: string, remedy: string): GateError =>
  new GateError("config_invalid", `The remote ${why}.`, remedy);

/** As git reads it: a colon before any slash is scp's way to write an SSH address. */
export const isPath = (url: string): boolean => !/^[^/]*:/.test(url);

export function protocolOf(url: string): Protocol {
  const named = isPath(url) ? "file" : (/^([\w+.-]*):(\/\/|:)/.exec(url)?.[1] ?? "ssh");
  const protocol = PROTOCOLS.find((known) => known === named);
  if (protocol && !/^[\w+.-]*::|^-|\p{Cc}/u.test(url) && (!protocol.startsWith("http") || URL.canParse(url))) {
    return protocol;
  }
  throw unusable("is not an address that the gate can use", "Set remote to a path, or an https:// or ssh:// URL.");
}

function overHttp(url: string, credential: Credential): Partial<Access> {
  const { protocol, hostname, password } = new URL(url);
  if (password) {
    throw unusable("has a password in its URL", "Take it out of the policy, and put it in a .token file in secrets/.");
  }
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))) as Access["env"];
  // Git tells curl where the authorities are, which overrides curl's own reading of these.
  const { SSL_CERT_FILE, SSL_CERT_DIR } = process.env;
  if (SSL_CERT_FILE) env.GIT_SSL_CAINFO ??= SSL_CERT_FILE;
  if (SSL_CERT_DIR) env.GIT_SSL_CAPATH ??= SSL_CERT_DIR;
  env.HOME = "/nonexistent"; // Or curl would find credentials in the account's .netrc.
  const local = isLoopback(hostname) && !url.includes("\\"); // Node and curl find different hosts around a backslash.
  const config: Access["config"] = local ? { "http.proxy": "" } : {};
  if (credential.kind !== "token") return { env, config };
  if (protocol === "http:" && !local) {
    throw unusable("uses plain http, which would expose its token", "Set remote to an https:// URL.");
  }
  const basic = Buffer.from(`${credential.username}:${credential.token}`).toString("base64");
  // Sent up front, the header saves a round trip. Git would also send it to wherever a redirect points.
  config["http.extraHeader"] = `Authorization: Basic ${basic}`;
  config["http.followRedirects"] = "false";
  return { env, config, secrets: [basic, credential.token] };
}

function overSsh(credential: Credential): Partial<Access> {
  if (credential.kind !== "ssh") throw unusable("uses SSH, and there is no key", "Put an .ssh-key file in secrets/.");
  const option = (path: string): string => JSON.stringify(path).replaceAll("%", "%%");
  const files = { GATE_SSH_KEY: option(credential.keyFile), GATE_SSH_HOSTS: option(credential.knownHostsFile) };
  return { env: { GIT_SSH_COMMAND: SSH_COMMAND, GIT_SSH_VARIANT: "ssh", ...files } };
}

export async function accessTo(remote: Remote): Promise<Access> {
  const { url } = remote;
  const protocol = protocolOf(url);
  const credential = await remote.credential();
  const web = protocol.startsWith("http");
  const {
    config = {},
    env,
    secrets = [],
  } = web ? overHttp(url, credential) : protocol === "ssh" ? overSsh(credential) : {};
  return { url, protocol, config, secrets, env: { ...env, GIT_ALLOW_PROTOCOL: web ? `${protocol}:https` : protocol } };
}

/** What git and the remote said, as one line with no secret in it. */
export function wordsOf({ secrets }: Access, said: string): string {
  const lines = secrets
    .reduce((text, secret) => text.replaceAll(secret, "[secret]"), said)
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(git \S+ failed: )?((remote|fatal|error): ?)*/, "").trim())
    .filter(
      (line) => line && !/^(hint: |failed to push some|Please make sure you|and the repository exists)/.test(line),
    )
    .map((line) => line.replace(/could not read (Username|Password).*/, "authentication failed (HTTP 401)"));
  return [...new Set(lines)]
    .join("; ")
    .replace(/\p{Cc}/gu, " ")
    .slice(0, 2000);
}

const REMEDIES: [RegExp, string][] = [
  [/Host key verification/, "Check the host's key with its owner, then put it in the .known_hosts file in secrets/."],
  [/UNPROTECTED PRIVATE KEY/, "Make the .ssh-key file readable by its owner alone, with chmod 600."],
  [/authentication failed|(error:|HTTP) 40[13]|denied \(publickey/i, "Put a credential that it accepts in secrets/."],
  [/error: 30\d/, "A token never follows a redirect. Set remote to the repository's current URL."],
  [/certificate/i, "If its certificate is from a private authority, name that authority's file in GIT_SSL_CAINFO."],
  [/dubious ownership/, "Serve the repository over SSH or HTTPS, or run the gate as its owner."],
  [/Failed to traverse/, "It may be a shallow clone. Run git fetch --unshallow there."],
  [/No space left/, "Make room on the disk that holds the mirror."],
];

export function unavailable(access: Access, error: unknown): GateError {
  const words = wordsOf(access, messageOf(error));
  const remedy = REMEDIES.find(([sign]) => sign.test(words))?.[1];
  return new GateError(
    "remote_unavailable",
    `Cannot fetch from ${access.url}: ${words}`,
    remedy ?? "Check the policy's remote, that it is up, and that the credential may read it.",
  );
}
