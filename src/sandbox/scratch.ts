import { execFile } from "node:child_process";
import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** `fs.rm` gives up at a read-only folder, such as Go's module cache. Neither program follows a symlink inside. */
const REMOVE = 'rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }';

/** Lends a private folder, and removes it with whatever untrusted code left there. A failed removal loses no result. */
export async function withScratch<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = await realpath(await mkdtemp(join(tmpdir(), "gate-")));
  try {
    return await use(dir);
  } finally {
    await new Promise((resolve) => execFile("/bin/sh", ["-c", REMOVE, "sh", dir], resolve));
  }
}
