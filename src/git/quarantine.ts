import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Oid } from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import { type Mirror, STAGING } from "./mirror.ts";
import type { Git, GitOptions } from "./run.ts";

const WEIGH_EVERY_MS = 200;

/** Git finds a pack by its index, so that moves last. */
const PACK_FILES = [".pack", ".rev", ".idx"];

export const TOO_LARGE = "the objects are past the limit for one fetch";

async function weigh(folder: string, maxBytes: number): Promise<void> {
  let bytes = 0;
  for (const name of await readdir(folder)) bytes += (await stat(join(folder, name)).catch(() => undefined))?.size ?? 0;
  if (bytes > maxBytes) throw new Error(`${TOO_LARGE}, ${maxBytes} bytes`);
}

/**
 * Runs `download` with options that send git's writes to a folder of their own, and admits the packs only if it
 * succeeds. Left to itself git keeps some packs that fail fsck, and would take them on trust the next time.
 */
export async function quarantined(
  { git }: Mirror,
  maxBytes: number,
  download: (options: GitOptions) => Promise<void>,
): Promise<void> {
  const [objects, folder] = [join(git.dir, "objects"), join(git.dir, STAGING, randomUUID())];
  const packs = join(folder, "pack");
  await mkdir(packs, { recursive: true });
  const overweight = new AbortController();
  const scales = setInterval(() => weigh(packs, maxBytes).catch((error) => overweight.abort(error)), WEIGH_EVERY_MS);
  try {
    const env = { GIT_OBJECT_DIRECTORY: folder, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
    await download({ env, signal: overweight.signal, timeoutSeconds: LIMITS.remoteGitSeconds });
    await weigh(packs, maxBytes);
    const names = await readdir(packs);
    for (const name of PACK_FILES.flatMap((ending) => names.filter((name) => name.endsWith(ending)))) {
      await rename(join(packs, name), join(objects, "pack", name));
    }
  } finally {
    clearInterval(scales);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Rejects unless everything that `oids` refer to is there. */
export async function assertComplete(git: Git, oids: Oid[], quarantine: GitOptions): Promise<void> {
  await git.run(["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"], {
    ...quarantine,
    input: `${oids.join("\n")}\n`,
  });
}
