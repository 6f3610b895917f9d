import { existsSync } from "node:fs";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Oid } from "../change/types.ts";
import type { Clone } from "./clone.ts";
import { Git } from "./run.ts";

const NOBODY = { NAME: "gate", EMAIL: "gate@example.invalid", DATE: "@946684800 +0000" };
const SIGNATURE = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) =>
    Object.entries(NOBODY).map(([what, value]) => [`GIT_${who}_${what}`, value]),
  ),
);

/**
 * Commits all the work in a clone, staged, unstaged or untracked, as `git add --all` would see it. What is new goes
 * into a repository at `dir` that borrows the clone's objects, so the clone itself is left exactly as it was.
 */
export async function commitWork(clone: Clone, dir: string): Promise<{ source: Git; commit: Oid }> {
  const paths = ["rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "index"];
  const [[objects = "", index = ""], head] = await Promise.all([clone.lines(paths), clone.head()]);
  const source = new Git(dir);
  await source.run(["init", "--quiet", "--bare", "--template="]);
  await writeFile(join(dir, "objects", "info", "alternates"), `${objects}\n`);
  const env = { ...SIGNATURE, GIT_INDEX_FILE: join(dir, "index"), GIT_OBJECT_DIRECTORY: join(dir, "objects") };
  // The index's own time tells git which of its entries are too recent to trust.
  if (existsSync(index)) await cp(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });

  const git = async (...args: string[]): Promise<string> =>
    (await clone.lines(["-c", "core.splitIndex=false", ...args], { env })).join("");
  await git("add", "--all");
  const tree = await git("write-tree");
  return { source, commit: await git("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted work", tree) };
}
