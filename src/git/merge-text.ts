import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import type { TextMerge } from "../change/merge.ts";
import { headerOf, type NewObject, newObject, TreeWriter } from "../change/merge-objects.ts";
import { readTree } from "../change/objects.ts";
import { MODE, type Oid } from "../change/types.ts";
import { type Mirror, STAGING } from "./mirror.ts";
import { isOid } from "./objects.ts";
import { gitFailed } from "./run.ts";

/** The merged blob, or undefined for a conflict. */
type Result = Oid | undefined;

const MOST_REMEMBERED = 50_000;
const NOBODY = "gate <gate@gate.invalid> 0 +0000";

const remembered = new WeakMap<Mirror, Map<string, Result>>();

const keyOf = ({ base, ours, theirs }: TextMerge): string => base + ours + theirs;

/** A commit with one side of every text, each under its number. No real name is there for an attribute to match. */
function scaffold(texts: TextMerge[], side: keyof TextMerge, parent?: Oid): [commit: NewObject, tree: NewObject] {
  const files = texts.map((text, i) => ({ name: String(i), mode: MODE.file, oid: text[side] }));
  // Git would not store a merged tree that the scaffolding already has. A file of each side's own makes it a new one.
  const marks = parent ? files.slice(0, 1).map((file) => ({ ...file, name: side })) : [];
  const tree = new TreeWriter([]).write([], [...files, ...marks]);
  const header = `tree ${tree.oid}\n${parent ? `parent ${parent}\n` : ""}author ${NOBODY}\ncommitter ${NOBODY}\n`;
  return [newObject("commit", Buffer.from(`${header}\n${side}\n`)), tree];
}

async function writeLoose(dir: string, object: NewObject): Promise<void> {
  const folder = join(dir, object.oid.slice(0, 2));
  await mkdir(folder, { recursive: true });
  const content = deflateSync(Buffer.concat([Buffer.from(headerOf(object)), object.bytes]));
  await writeFile(join(folder, object.oid.slice(2)), content);
}

/**
 * Merges any number of texts with one git. `git merge-file` would take a process for each and, before git 2.44, cannot
 * use the diff algorithm that merges use. So `git merge-tree` is given three made-up commits, kept out of the mirror.
 * Versions of git can align very repetitive text differently. The promoter then derives a commit that has no evidence.
 */
async function runMerges({ git, objects }: Mirror, texts: TextMerge[]): Promise<Result[]> {
  const base = scaffold(texts, "base");
  const ours = scaffold(texts, "ours", base[0].oid);
  const theirs = scaffold(texts, "theirs", base[0].oid);
  const dir = join(git.dir, STAGING, randomUUID());
  try {
    await Promise.all([...base, ...ours, ...theirs].map((object) => writeLoose(dir, object)));
    const { code, stdout, stderr } = await git.run(
      ["merge-tree", "--write-tree", "--name-only", "--no-messages", ours[0].oid, theirs[0].oid],
      { env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${dir.replace(/["\\]/g, "\\$&")}"` }, mayFail: true },
    );
    const [root = "", ...conflicts] = stdout.toString().trimEnd().split("\n");
    // Git exits with 1 for a conflict, but also for some errors.
    if (!isOid(root) || code !== (conflicts.length > 0 ? 1 : 0) || /^error:/m.test(stderr)) {
      throw gitFailed("merge-tree", stderr);
    }
    const blobs = new Map(Array.from(await readTree(objects, root), ({ name, oid }) => [name, oid]));
    for (const name of conflicts) blobs.delete(name);
    return texts.map((_, i) => blobs.get(String(i)));
  } finally {
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The text merges of one task. Each blob that it names is in the mirror. */
export class TextMerges {
  readonly #mirror: Mirror;
  readonly #results = new Map<string, Result>();

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  has = (text: TextMerge): boolean => this.#results.has(keyOf(text));

  /** The result for a text that `merge` was given. */
  blobOf = (text: TextMerge): Result => this.#results.get(keyOf(text));

  async merge(texts: TextMerge[]): Promise<void> {
    const memory = remembered.get(this.#mirror) ?? new Map<string, Result>();
    remembered.set(this.#mirror, memory);
    await Promise.all(texts.filter((text) => !this.has(text)).map((text) => this.#recall(memory, keyOf(text))));

    const unknown = [...new Map(texts.filter((text) => !this.has(text)).map((text) => [keyOf(text), text]))];
    if (unknown.length === 0) return;
    const results = await runMerges(
      this.#mirror,
      unknown.map(([, text]) => text),
    );
    if (memory.size > MOST_REMEMBERED) memory.clear();
    for (const [i, [key]] of unknown.entries()) {
      this.#results.set(key, results[i]);
      memory.set(key, results[i]);
    }
  }

  async #recall(memory: Map<string, Result>, key: string): Promise<void> {
    if (!memory.has(key)) return;
    const blob = memory.get(key);
    // No ref keeps a merged blob, so it may have been pruned since.
    if (!blob || (await this.#mirror.objects.info(blob))) this.#results.set(key, blob);
  }
}
