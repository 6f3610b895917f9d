import type { Change, Oid } from "../change/types.ts";
import { withMirrorOf } from "./borrow.ts";
import { readChange } from "./changes.ts";
import type { Clone } from "./clone.ts";

export interface Range {
  base: Oid;
  candidate: Oid;
}

/** The steps by which a branch came to `tip`, newest first. A merge is one step. */
export async function stepsTo(clone: Clone, tip: Oid, most: number): Promise<Range[]> {
  const lines = await clone.lines(["rev-list", "--first-parent", "--parents", `--max-count=${most}`, tip, "--"]);
  return lines.flatMap((line) => {
    const [candidate, base] = line.split(" ");
    return candidate && base ? { base, candidate } : [];
  });
}

export async function pathsAt(clone: Clone, commit: Oid): Promise<string[]> {
  const { stdout } = await clone.run(["ls-tree", "-r", "-z", "--name-only", commit]);
  return stdout.toString().split("\0").slice(0, -1);
}

/** Reads a clone's changes exactly as the gate would: through a mirror, which has its objects and none of its settings. */
export const readingChanges = <T>(
  clone: Clone,
  use: (read: (range: Range) => Promise<Change>) => Promise<T>,
): Promise<T> =>
  withMirrorOf(clone, (mirror) =>
    use(async ({ base, candidate }) => (await readChange(mirror, base, candidate)).change),
  );
