import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { GateError } from "../errors.ts";
import { unsetAmong } from "../git/probes.ts";
import { protocolOf } from "../git/remote.ts";
import type { Policy } from "../policy/schema.ts";
import { failed, ok, unknown } from "./finding.ts";
import { APPLY, type Protection } from "./protection.ts";

const SETTINGS = ["receive.denyNonFastForwards", "receive.denyDeletes"];

/** Where git finds the repository that a local remote names. */
export function gitFolderOf(home: string, remote: string): string {
  const path = remote.startsWith("file://") ? fileURLToPath(remote) : resolve(home, remote);
  const places = [path, `${path}.git`].flatMap((each) => [join(each, ".git"), each]);
  const found = places.find((each) => existsSync(join(each, "HEAD")));
  if (found) return found;
  throw new GateError("config_invalid", `This account sees no repository at ${path}.`, "Name its folder in remote.");
}

/** Git's protocol tells nothing of a server's settings or hooks. A folder's settings can be read, but not its hooks' intent. */
export function onPlainGit(home: string, { remote, target }: Policy): Protection {
  return {
    async protection() {
      if (protocolOf(remote) !== "file") {
        const fix = `If it is on GitHub or Gitea, add forge to the policy. Otherwise: ${APPLY}`;
        return unknown("A plain git remote does not show its settings or hooks.", fix);
      }
      const unset = await unsetAmong(gitFolderOf(home, remote), SETTINGS);
      if (unset.length > 0) return failed(`The remote's configuration does not set ${unset.join(" or ")}.`, APPLY);
      return ok("The remote refuses rewinds and deletions.");
    },
    bypass: async () =>
      unknown(
        `Git alone lets every writer move ${target}, and what a hook allows cannot be tested without a push.`,
        `Have an update hook refuse ${target} to all but the promoter's account. Meanwhile the gate journals other moves as bypasses.`,
      ),
    rules: { how: "Run these in the remote repository", rules: SETTINGS.map((key) => `git config ${key} true`) },
  };
}
