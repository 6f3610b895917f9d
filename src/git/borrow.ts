import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Clone } from "./clone.ts";
import { type Mirror, openMirror } from "./mirror.ts";

/** Lends a mirror that has a clone's objects and none of its settings, grafts or attributes. The clone is only read. */
export async function withMirrorOf<T>(clone: Clone, use: (mirror: Mirror) => Promise<T>): Promise<T> {
  const [objects] = await clone.lines(["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  const dir = await mkdtemp(join(tmpdir(), "gate-history-"));
  const mirror = await openMirror(dir);
  try {
    await writeFile(join(dir, "objects/info/alternates"), `${objects}\n`);
    return await use(mirror);
  } finally {
    mirror.close();
    await rm(dir, { recursive: true, force: true });
  }
}
