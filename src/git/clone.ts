import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import { type GitOptions, type GitResult, gitFailed, resultOf } from "./run.ts";

export interface Branch {
  ref: string;
  /** The remote and the ref there that it follows. */
  upstream?: { remote: string; ref: string };
}

/** Unlike the gate's own git, this one has the user's settings and credentials. */
function runGit(dir: string, args: string[], options: GitOptions): Promise<GitResult> {
  const env = { ...process.env, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1", ...options.env };
  const child = spawn("git", args, { cwd: dir, env });
  child.stdin.on("error", () => {}).end(options.input);
  return resultOf(child, options);
}

const linesIn = (output: Buffer): string[] => output.toString().split("\n").filter(Boolean);

/** A user's own clone, worktree or bare repository. */
export class Clone {
  /** The top of the working tree, or the folder of a bare repository. */
  readonly root: string;

  private constructor(root: string) {
    this.root = root;
  }

  /** The repository that holds `dir`, if any does. */
  static async at(dir: string): Promise<Clone | undefined> {
    // Starting a program in what is not a folder fails just as if git were not installed.
    if (!existsSync(`${dir}/`)) return undefined;
    const { code, stdout, stderr } = await runGit(dir, ["rev-parse", "--show-cdup"], { mayFail: true });
    if (code === 0) return new Clone(resolve(dir, stdout.toString().trim()));
    if (stderr.includes("not a git repository")) return undefined;
    throw gitFailed("rev-parse", stderr);
  }

  run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    return runGit(this.root, args, options);
  }

  async lines(args: string[], options?: GitOptions): Promise<string[]> {
    return linesIn((await this.run(args, options)).stdout);
  }

  /** The full id of a commit, by any name that git accepts. */
  async commit(revision: string): Promise<Oid | undefined> {
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
    const [oid] = await this.lines(args, { mayFail: true });
    if (oid?.length !== 64) return oid;
    throw new GateError("bad_input", `${this.root} is a SHA-256 repository.`, "The gate supports only SHA-1 ones.");
  }

  async head(): Promise<Oid> {
    const head = await this.commit("HEAD");
    if (!head) throw new GateError("bad_input", "No commit is checked out here.", "Commit your work first.");
    return head;
  }

  /** The branch that is checked out, unless HEAD is detached. */
  async branch(): Promise<Branch | undefined> {
    const [ref] = await this.lines(["symbolic-ref", "--quiet", "HEAD"], { mayFail: true });
    if (!ref) return undefined;
    const format = "--format=%(upstream:remotename)%0a%(upstream:remoteref)";
    const [remote, followed] = await this.lines(["for-each-ref", format, ref]);
    return { ref, upstream: remote && followed ? { remote, ref: followed } : undefined };
  }

  /** The tracked files that differ from HEAD, staged or not. */
  async modified(): Promise<string[]> {
    const { stdout } = await this.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
    return Array.from(stdout.toString().matchAll(/.. ([^\0]+)\0/g), ([, path = ""]) => path);
  }

  async isShallow(): Promise<boolean> {
    return (await this.lines(["rev-parse", "--is-shallow-repository"])).includes("true");
  }

  async mergeBases(a: Oid, b: Oid): Promise<Oid[]> {
    return this.lines(["merge-base", "--all", a, b], { mayFail: true });
  }

  /** False, too, when this clone lacks either commit. */
  async isAncestor(ancestor: Oid, of: Oid): Promise<boolean> {
    return (await this.run(["merge-base", "--is-ancestor", ancestor, of], { mayFail: true })).code === 0;
  }

  /** The message of the first commit after `base` that is not a merge, or else the candidate's. */
  async firstMessage(base: Oid, candidate: Oid): Promise<{ subject: string; body: string }> {
    const [first = candidate] = await this.lines(["rev-list", "--reverse", "--no-merges", `${base}..${candidate}`]);
    const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%s%n%b"];
    const [subject = "", ...body] = (await this.run(["rev-list", "-1", ...format, first])).stdout
      .toString()
      .split("\n");
    return { subject, body: body.join("\n").trim() };
  }
}
