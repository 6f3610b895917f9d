import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { short } from "../text.ts";
import { Git } from "./run.ts";

/** This file outranks the candidate's own attributes, so a checkout holds exactly the bytes that were reviewed. */
export const EXACT_BYTES = "* -text -eol -ident -filter -working-tree-encoding\n";

/** Tells a tree that no worker could write from trouble on this machine. */
export function unwritableTree(cause: Error): never {
  if (!/invalid path|File name too long/.test(cause.message)) throw cause;
  throw new GateError("object_invalid", `The commit cannot be checked out: ${cause.message}`, "Rename that path.");
}

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

export interface GateSource {
  url: URL;
  token(): Promise<string>;
}

interface Wanted {
  repository: string;
  commit: string;
}

/**
 * Makes `dir` a shallow clone at `commit`. It shares no file with the kept clone, so what runs there can harm only
 * `dir`. Never run git in it after that: its hooks and settings are then the candidate's.
 */
export async function checkOut(kept: Git, commit: string, dir: string, signal?: AbortSignal): Promise<void> {
  const git = new Git(join(dir, ".git"));
  await mkdir(join(git.dir, "info"), { recursive: true });
  await writeFile(join(git.dir, "info", "attributes"), EXACT_BYTES);
  await git.run(["init", "--quiet", "--template="]);
  const disposable = {
    env: { GIT_WORK_TREE: dir },
    config: { "core.fsync": "none", "maintenance.auto": "false", "core.protectHFS": "true" },
    timeoutSeconds: LIMITS.remoteGitSeconds,
    signal,
  };
  await git.run([...FETCH, "--depth=1", "--keep", pathToFileURL(kept.dir).href, commit], disposable);
  // Unlike `checkout`, this fails when a file cannot be written.
  await git.run(["read-tree", "--reset", "-u", commit], disposable).catch(unwritableTree);
  await writeFile(join(git.dir, "HEAD"), `${commit}\n`);
}

/** A worker's bare clones, one for each repository, fed from the gate. Untrusted code must never see `dir`. */
export class KeptClones {
  readonly #dir: string;
  readonly #source: GateSource;
  readonly #fetchArgs: string[];
  /** The last fetch asked of each repository. Taking turns lets one fetch bring what the next would have. */
  readonly #turns = new Map<string, Promise<unknown>>();

  /** `shallow` is for a clone that serves one job: it brings no history. */
  constructor(dir: string, source: GateSource, { shallow = false } = {}) {
    this.#fetchArgs = shallow ? [...FETCH, "--depth=1"] : FETCH;
    this.#dir = dir;
    this.#source = source;
  }

  /** The repository's clone, once it holds `commit` and all that it reaches. */
  holding(wanted: Wanted, signal?: AbortSignal): Promise<Git> {
    const { repository } = wanted;
    const fetch = () => this.#fetch(wanted, signal);
    const turn = (this.#turns.get(repository) ?? Promise.resolve()).then(fetch, fetch);
    this.#turns.set(repository, turn);
    return turn;
  }

  async checkout(wanted: Wanted, dir: string, signal?: AbortSignal): Promise<void> {
    await checkOut(await this.holding(wanted, signal), wanted.commit, dir, signal);
  }

  async #fetch({ repository, commit }: Wanted, signal?: AbortSignal): Promise<Git> {
    const git = new Git(join(this.#dir, `${repository}.git`));
    // An interrupted fetch can leave a commit without its files, so that the commit exists is not enough.
    const whole = await git.run(["rev-list", "--quiet", "--objects", commit, "--not", "--all"], { mayFail: true });
    if (whole.code === 0) return git;

    await mkdir(git.dir, { recursive: true, mode: 0o700 });
    await git.run(["init", "--quiet", "--bare", "--template="]);
    const remote = `${this.#source.url.href.replace(/\/+$/, "")}/git/${repository}.git`;
    // Refs tell the gate what need not be sent again. Naming them by two digits keeps at most 256.
    const { code, stderr } = await git.run(
      [...this.#fetchArgs, "--", remote, `+${commit}:refs/kept/${commit.slice(0, 2)}`],
      {
        config: {
          "http.extraHeader": `Authorization: Bearer ${await this.#source.token()}`,
          "http.followRedirects": "false",
        },
        env: process.env.GIT_SSL_CAINFO ? { GIT_SSL_CAINFO: process.env.GIT_SSL_CAINFO } : {},
        timeoutSeconds: LIMITS.remoteGitSeconds,
        mayFail: true,
        signal,
      },
    );
    if (code === 0) return git;
    throw new GateError(
      "git_failed",
      `Could not fetch ${short(commit)} of ${repository} from the gate: ${stderr.trim()}`,
      `Check that the gate is up and that its policy names this identity. If ${git.dir} is damaged, delete it.`,
    );
  }
}
