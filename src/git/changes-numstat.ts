import { nameFromBytes } from "../change/names.ts";
import type { TreePair } from "../change/shape.ts";
import type { Edit } from "../change/types.ts";
import { type Git, gitFailed } from "./run.ts";

/** Lines added and removed, which git does not count in a binary file. */
export type LineCounts = { added: number; removed: number } | "binary";

type CountsByPath = Map<string, LineCounts>;

interface Batch {
  pairs: Set<string>;
  answers: Promise<Map<string, CountsByPath>>;
}

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const DIFF_TREE = ["diff-tree", "--stdin", "-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none"];
/** A batch waits this long at most for the one before it, so that one slow diff holds up no other. */
const PATIENCE_MS = 50;

/** Git's own line counts. Questions that come while a git is running share the next one. */
export class Numstat {
  readonly #git: Git;
  #gathering: Batch | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(git: Git) {
    this.#git = git;
  }

  async count(edit: Edit, [old = EMPTY_TREE, now]: TreePair): Promise<LineCounts> {
    const pair = `${old} ${now}`;
    this.#gathering ??= this.#gather();
    this.#gathering.pairs.add(pair);
    const counts = (await this.#gathering.answers).get(pair)?.get(edit.path);
    // Git passes over a tree that it cannot read, and still exits with 0.
    if (!counts) throw gitFailed("diff-tree", `it gave no line counts for ${JSON.stringify(edit.path)}`);
    return counts;
  }

  #gather(): Batch {
    const pairs = new Set<string>();
    const answers = this.#turn().then(async () => {
      this.#gathering = undefined;
      const { stdout } = await this.#git.run(DIFF_TREE, { input: `${[...pairs].join("\n")}\n` });
      return parse(stdout);
    });
    this.#last = answers.then(
      () => {},
      () => {},
    );
    return { pairs, answers };
  }

  #turn(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS);
      this.#last.then(() => {
        clearTimeout(timer);
        setImmediate(resolve);
      });
    });
  }
}

/** Each pair is echoed on a line, and followed by a NUL-terminated record for each of its files. */
function parse(output: Buffer): Map<string, CountsByPath> {
  const answers = new Map<string, CountsByPath>();
  const records = /([0-9a-f]{40} [0-9a-f]{40})\n|(\d+|-)\t(\d+|-)\t([^\0]+)\0/gy;
  let files: CountsByPath = new Map();
  for (const [, pair, added, removed, path = ""] of output.toString("latin1").matchAll(records)) {
    if (pair) {
      files = new Map();
      answers.set(pair, files);
    } else files.set(pathOf(path), added === "-" ? "binary" : { added: Number(added), removed: Number(removed) });
  }
  return answers;
}

/** Each name is decoded by itself, as it is when read from a tree. */
function pathOf(raw: string): string {
  if (!/[\x80-\xff]/.test(raw)) return raw;
  return raw.replace(/[^/]+/g, (name) => nameFromBytes(Buffer.from(name, "latin1")));
}
