import type { Oid } from "../change/types.ts";
import type { Mirror } from "./mirror.ts";
import { gitFailed } from "./run.ts";

/** A best common ancestor, unless the two share no history. */
export async function mergeBase({ git }: Mirror, a: Oid, b: Oid): Promise<Oid | undefined> {
  const { code, stdout, stderr } = await git.run(["merge-base", a, b], { mayFail: true });
  if (code > 1 || /^error: /m.test(stderr)) throw gitFailed("merge-base", stderr);
  return code === 0 ? stdout.toString().trim() : undefined;
}
