import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Oid } from "../change/types.ts";
import { GateError, messageOf } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { isOid, Objects } from "./objects.ts";
import { Git } from "./run.ts";

/**
 * A bare repository that caches a remote's objects. Whatever object it holds, it also holds all that the object
 * refers to. Its only ref follows the target.
 */
export interface Mirror {
  git: Git;
  objects: Objects;
  /** Ends every git that is running on it. */
  close(): void;
}

const TIP_REF = "refs/heads/target";

/** Where files wait until they are whole. Nothing in it outlives the process that wrote it. */
export const STAGING = "staging";

/** HEAD stays unborn and attributes come from the empty tree, so no commit's .gitattributes can hide a diff. */
const HEAD = "ref: refs/heads/unborn\n";
const CONFIG = `[core]
  repositoryFormatVersion = 0
  bare = true
  hooksPath = /dev/null
  attributesFile = /dev/null
  fsync = objects,pack-metadata
  bigFileThreshold = ${LIMITS.objectBytes}
[attr]
  tree = 4b825dc642cb6eb9a060e54bf8d69288fbee4904
[advice]
  graftFileDeprecated = false
[gc]
  auto = 0
[maintenance]
  auto = false
`;

/** What a killed git leaves in the way, and what would make git see other objects, history or attributes. */
const LEFTOVERS = [STAGING, "packed-refs", "info", "shallow", "objects/info/alternates"];
const LOCKED_FOLDERS = [".", "refs/heads", "objects/info", "objects/info/commit-graphs", "objects/pack"];

export async function replaceFile(dir: string, name: string, content: string): Promise<void> {
  const draft = join(dir, STAGING, randomUUID());
  await writeFile(draft, content);
  await rename(draft, join(dir, name));
}

/** The layout is written directly: each step can be repeated after a crash, and none depends on git's defaults. */
async function layOut(dir: string): Promise<void> {
  for (const name of LEFTOVERS) await rm(join(dir, name), { recursive: true, force: true, maxRetries: 3 });
  for (const name of [STAGING, ...LOCKED_FOLDERS]) {
    const folder = join(dir, name);
    await mkdir(folder, { recursive: true });
    for (const file of await readdir(folder)) if (file.endsWith(".lock")) await rm(join(folder, file), { force: true });
  }
  await replaceFile(dir, "config", CONFIG);
  await replaceFile(dir, "HEAD", HEAD);
}

/** Creates or repairs the mirror in `dir`, which belongs to this process alone. */
export async function openMirror(dir: string): Promise<Mirror> {
  const git = new Git(resolve(dir));
  await layOut(git.dir).catch((cause) => {
    const remedy = "Make that folder writable, and check that the disk has room.";
    throw new GateError("storage_unavailable", `Cannot set up ${dir}: ${messageOf(cause)}`, remedy, { cause });
  });
  const objects = new Objects(git);
  const mirror = { git, objects, close: () => git.stopAll() };
  // A power cut can leave the ref empty or dangling, and most git commands then refuse to run.
  const tip = await lastTip(mirror);
  if (!tip || !(await objects.info(tip))) await rm(join(git.dir, TIP_REF), { force: true });
  return mirror;
}

/** The target's tip at the last fetch. It saves work, and is never an answer about the remote. */
export async function lastTip({ git }: Mirror): Promise<Oid | undefined> {
  const tip = (await readFile(join(git.dir, TIP_REF), "utf8").catch(() => "")).trim();
  return isOid(tip) ? tip : undefined;
}

export const rememberTip = ({ git }: Mirror, tip: Oid): Promise<void> => replaceFile(git.dir, TIP_REF, `${tip}\n`);
