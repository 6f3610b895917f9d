import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Oid } from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import { EXACT_BYTES, unwritableTree } from "./checkout.ts";
import { Git, type GitOptions } from "./run.ts";

/** As a plain file, a symlink can lead a reader nowhere. */
const CONFIG = { "core.symlinks": "false", "core.protectHFS": "true", "core.fsync": "none", "index.version": "4" };

/** The files of one commit after another, in one folder. Going to the next commit writes only what differs. */
export class Snapshot {
  readonly #git: Git;
  readonly #files: string;
  /** The commit that the folder is known to hold. */
  #shown?: Oid;

  /** `gitDir` must be out of the reach of whoever is shown `files`. */
  constructor(gitDir: string, files: string) {
    this.#git = new Git(gitDir);
    this.#files = files;
  }

  /** `source` is the repository that holds the commit. */
  async show(source: Git, commit: Oid, signal?: AbortSignal): Promise<void> {
    const [shown, options] = [this.#shown, this.#optionsFor(source, signal)];
    // After a failure or an interruption, nothing is known of the folder.
    this.#shown = undefined;
    if (!shown) await this.#empty();
    // Given both commits, git looks at no file that they share.
    await this.#git
      .run(["read-tree", "--reset", "-u", ...(shown ? [shown] : []), commit], options)
      .catch(unwritableTree);
    this.#shown = commit;
  }

  /** Undoes whatever was written to the folder, by looking at every file. It is for a reader that no sandbox held. */
  async mend(source: Git, commit: Oid): Promise<void> {
    await this.#git.run(["read-tree", "--reset", "-u", commit], this.#optionsFor(source));
    await this.#git.run(["clean", "-ffdxq"], this.#optionsFor(source));
  }

  #optionsFor(source: Git, signal?: AbortSignal): GitOptions {
    const env = { GIT_WORK_TREE: this.#files, GIT_OBJECT_DIRECTORY: join(source.dir, "objects") };
    return { env, config: CONFIG, timeoutSeconds: LIMITS.remoteGitSeconds, signal };
  }

  async #empty(): Promise<void> {
    const { dir } = this.#git;
    await Promise.all([dir, this.#files].map((path) => rm(path, { recursive: true, force: true })));
    await Promise.all([join(dir, "info"), this.#files].map((path) => mkdir(path, { recursive: true })));
    await writeFile(join(dir, "info", "attributes"), EXACT_BYTES);
    await this.#git.run(["init", "--quiet", "--template="]);
  }
}
