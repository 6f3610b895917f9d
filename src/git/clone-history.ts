import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Change, Oid } from "../change/types.ts";
import { readChange } from "./changes.ts";
import type { Clone } from "./clone.ts";
import { openMirror } from "./mirror.ts";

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
export async function readingChanges<T>(
  clone: Clone,
  use: (read: (range: Range) => Promise<Change>) => Promise<T>,
): Promise<T> {
  const [objects] = await clone.lines(["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  const dir = await mkdtemp(join(tmpdir(), "gate-history-"));
  const mirror = await openMirror(dir);
  try {
    await writeFile(join(dir, "objects/info/alternates"), `${objects}\n`);
    return await use(async ({ base, candidate }) => (await readChange(mirror, base, candidate)).change);
  } finally {
    mirror.close();
    await rm(dir, { recursive: true, force: true });
  }
}
