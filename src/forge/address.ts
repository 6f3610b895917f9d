import { GateError } from "../errors.ts";
import { isPath } from "../git/remote.ts";
import { isLoopback } from "../loopback.ts";
import type { ForgeRule } from "../policy/forge.ts";

export interface Address {
  kind: ForgeRule["kind"];
  /** With no slash at its end. */
  api: string;
  repo: { owner: string; repo: string };
}

/** The remote as a browser would reach it. An SSH port says nothing about the web server's. */
function webUrlOf(remote: string): URL | undefined {
  const spelt = remote.includes("://") || isPath(remote) ? remote : `ssh://${remote.replace(/:\/?/, "/")}`;
  if (!URL.canParse(spelt)) return undefined;
  const url = new URL(spelt);
  if (url.protocol.startsWith("http")) return url;
  return url.hostname ? new URL(`https://${url.hostname}${url.pathname}`) : undefined;
}

function usualApi(kind: Address["kind"], { hostname, origin }: URL, folders: string[]): string {
  if (kind === "gitea") return [origin, ...folders, "api/v1"].join("/");
  if (/^(www\.|ssh\.)?github\.com$/.test(hostname)) return "https://api.github.com";
  return hostname.endsWith(".ghe.com") ? `https://api.${hostname}` : `${origin}/api/v3`;
}

/** What the policy says of the forge's whereabouts, with the rest taken from the remote. */
export function addressOf(remote: string, { kind, api: namedApi, repository }: ForgeRule): Address {
  const web = webUrlOf(remote);
  const path = (web?.pathname ?? "")
    .replace(/(\.git)?\/*$/, "")
    .split("/")
    .slice(1);
  const [owner, repo] = repository?.split("/") ?? path.slice(-2);
  const api = namedApi ?? (web && usualApi(kind, web, path.slice(0, -2)));
  if (!api || !owner || !repo) {
    const remedy = "Set forge.api and forge.repository in the policy.";
    throw new GateError("config_invalid", "The remote does not show where the repository is on the forge.", remedy);
  }
  const { protocol, hostname } = new URL(api);
  if (protocol === "http:" && !isLoopback(hostname)) {
    const remedy = "Set forge.api to an https:// URL.";
    throw new GateError("config_invalid", `${api} uses plain http, which would expose its token.`, remedy);
  }
  return { kind, api: api.replace(/\/+$/, ""), repo: { owner, repo } };
}
