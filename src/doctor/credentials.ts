import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { GateError } from "../errors.ts";
import { addressOf } from "../forge/address.ts";
import { dryRunPush, listedValue } from "../git/probes.ts";
import { protocolOf, type Remote } from "../git/remote.ts";
import type { Git } from "../git/run.ts";
import { appTokens, remoteOf, tokenFileOf, tokenIn } from "../home/credentials.ts";
import type { Purpose } from "../policy/forge.ts";
import type { Policy } from "../policy/schema.ts";
import { short } from "../text.ts";
import { may } from "./files.ts";
import { failed, ok, unknown, type Verdict } from "./finding.ts";
import { limitOnGitea } from "./gitea.ts";
import { gitFolderOf } from "./plain.ts";

/** One repository under examination. */
export interface Patient {
  home: string;
  repository: string;
  policy: Policy;
  /** An empty repository from which to run git. */
  git: Git;
}

const folderOf = (home: string, purpose: Purpose): string =>
  join(home, "secrets", purpose === "push" ? "promoter" : "api");

/** A credential that this account cannot see must not be taken for one that is missing. */
export function unseen({ home }: Patient, purpose: Purpose): Verdict | undefined {
  const folder = folderOf(home, purpose);
  return may("R_OK", folder)
    ? undefined
    : unknown(`This account cannot read ${folder}.`, "Run gate doctor as its owner.");
}

/** The purposes for which the API holds a credential, or needs one. */
export function purposesOfApi({ home, repository, policy: { forge, checks } }: Patient): Purpose[] {
  const holds = (purpose: Purpose) => forge?.apps?.[purpose] || existsSync(tokenFileOf(home, repository, purpose));
  const dispatches = Object.values(checks).some(({ dispatch }) => dispatch);
  return (["read", "publish", "dispatch"] as const).filter(
    (purpose) => purpose === "read" || (forge && (holds(purpose) || (purpose === "dispatch" && dispatches))),
  );
}

async function remoteFor(
  { home, repository, policy: { remote: url, forge } }: Patient,
  purpose: Purpose,
): Promise<Remote> {
  if (purpose === "read" || purpose === "push" || !forge)
    return remoteOf(home, purpose === "push" ? "promoter" : "api", repository, url, forge);
  const [id, file] = [forge.apps?.[purpose], tokenFileOf(home, repository, purpose)];
  const app = id && (await appTokens({ home, address: addressOf(url, forge), apps: forge.apps, id, purpose }));
  const credential = app
    ? { kind: "token" as const, username: "x-access-token", token: await app.token() }
    : await tokenIn(file);
  if (credential.kind === "token") return { url, credential: async () => credential };
  throw new GateError("config_invalid", `There is no ${purpose} credential.`, `Put a token in ${file}`);
}

export async function checkRemote(patient: Patient): Promise<Verdict> {
  const { remote, target } = patient.policy;
  const tip = await listedValue(patient.git, await remoteFor(patient, "read"), target);
  if (!tip) return failed(`${remote} has no ${target}.`, "Push its first commit, or correct target in the policy.");
  if (tip.length !== 40) return failed(`${remote} uses SHA-256, which the gate does not.`, "Use a SHA-1 repository.");
  return ok(`${target} is at ${short(tip)} on ${remote}.`);
}

/** Git admits any dry run to a folder, since only the file system stands in the way. */
function checkFolder({ home, policy }: Patient, purpose: Purpose): Verdict {
  if (statSync(folderOf(home, purpose)).uid !== process.getuid?.())
    return unknown(
      "The remote is a folder, so the account decides, and this is another.",
      `Run gate doctor as the owner of ${folderOf(home, purpose)}`,
    );
  const path = gitFolderOf(home, policy.remote);
  const mayWrite = ["", "refs", dirname(policy.target)].some((each) => may("W_OK", join(path, each)));
  const detail = `The remote is a folder, which the ${purpose === "push" ? "promoter" : "API"}'s account can${mayWrite ? "" : "not"} write.`;
  if (mayWrite === (purpose === "push")) return ok(detail);
  return failed(
    detail,
    "Let only the promoter's account write it, or serve it over SSH or HTTPS with two credentials.",
  );
}

/** The push credential must be able to push, and no other may. */
export async function checkCredential(patient: Patient, purpose: Purpose): Promise<Verdict> {
  const remote = await remoteFor(patient, purpose);
  const protocol = protocolOf(remote.url);
  if (!protocol.startsWith("http") && purpose !== "read" && purpose !== "push")
    return unknown(
      "The remote is not on HTTP, so no push can be tried with a token.",
      "On the forge, check that it cannot write code.",
    );
  if (protocol === "file") return checkFolder(patient, purpose);

  const tried = await dryRunPush(patient.git, remote);
  if (tried.outcome === "unclear")
    return unknown(`A dry run of a push got no clear answer: ${tried.said}`, "Check on the server what it may do.");
  if (tried.outcome === "denied") {
    const detail = `It cannot push. A dry run was turned away: ${tried.said}`;
    return purpose === "push" ? failed(detail, "Put a credential that may write in secrets/promoter/.") : ok(detail);
  }
  const limit = patient.policy.forge?.kind === "gitea" && purpose !== "push" && (await limitOnGitea(patient, purpose));
  if (limit) return ok(limit);
  const detail = "The remote admitted a dry run of a push.";
  return purpose === "push" ? ok(detail) : failed(detail, "Replace it with a credential that cannot write code.");
}
