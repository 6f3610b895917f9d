import { randomUUID } from "node:crypto";
import { messageOf } from "../errors.ts";
import { commandLine, listingSeconds } from "./line.ts";
import { accessTo, type Remote, unavailable, wordsOf } from "./remote.ts";
import { Git } from "./run.ts";

/** Questions about git and about remotes. None downloads an object or changes anything. */

/** As in [2, 39, 5]. */
export async function gitVersion(): Promise<number[]> {
  const { stdout } = await new Git("/nonexistent").run(["version"]);
  return /\d+(\.\d+)+/.exec(`${stdout}`)?.[0].split(".").map(Number) ?? [];
}

/** What a ref of the remote holds, if it exists. */
export async function listedValue(git: Git, remote: Remote, ref: string): Promise<string | undefined> {
  const access = await accessTo(remote);
  const refs = await commandLine(git, access)
    .list([ref])
    .catch((error) => Promise.reject(unavailable(access, error)));
  return refs.findLast(({ name }) => name === ref)?.value;
}

export type DryRun = { outcome: "admitted" } | { outcome: "denied" | "unclear"; said: string };

const DENIED =
  /authentication failed|(error:|HTTP) 40[13]|repository .*not found|read.only|not (allowed|authorized) to (push|write)|(permission|access).* denied|denied to|service not enabled/i;

/**
 * Whether the remote lets this credential begin a push, which is where servers check for write access. A dry run
 * sends no update, so it meets no hook or branch rule. Even sent, this one would only delete a ref that does not exist.
 */
export async function dryRunPush(git: Git, remote: Remote): Promise<DryRun> {
  const access = await accessTo(remote);
  const { url, config, env } = access;
  const args = ["push", "--dry-run", "--porcelain", "--", url, `:refs/heads/gate-doctor-${randomUUID()}`];
  try {
    await git.run(args, { config, env, timeoutSeconds: listingSeconds() });
    return { outcome: "admitted" };
  } catch (error) {
    const said = wordsOf(access, messageOf(error));
    return { outcome: DENIED.test(said) ? "denied" : "unclear", said };
  }
}

/** Those of these settings that a repository on this machine does not switch on for itself. */
export async function unsetAmong(gitDir: string, keys: string[]): Promise<string[]> {
  const git = new Git(gitDir);
  const values = await Promise.all(keys.map((key) => git.run(["config", "--bool", "--default=false", key])));
  return keys.filter((_, i) => `${values[i]?.stdout}`.trim() !== "true");
}
