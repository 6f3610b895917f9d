import type { Oid } from "../change/types.ts";
import type { Mirror } from "./mirror.ts";
import { gitFailed } from "./run.ts";

/** True of a commit and itself, and false when the mirror lacks `ancestor`. An error rejects: it is never a "no". */
export async function isAncestor({ git, objects }: Mirror, ancestor: Oid, descendant: Oid): Promise<boolean> {
  if (ancestor === descendant) return true;
  const [held, { type, bytes }] = await Promise.all([objects.info(ancestor), objects.read(descendant)]);
  if (type !== "commit") throw gitFailed("merge-base", `${descendant} is a ${type}, not a commit`);
  if (held?.type !== "commit") return false;
  // The usual case needs no process: the first parent is the second line of a commit.
  if (bytes.toString("latin1", 0, 100).split("\n")[1] === `parent ${ancestor}`) return true;
  const { code, stderr } = await git.run(["merge-base", "--is-ancestor", ancestor, descendant], { mayFail: true });
  // Git also exits 1 when it could not read a commit on the way.
  if (code > 1 || /^error: /m.test(stderr)) throw gitFailed("merge-base", stderr);
  return code === 0;
}
