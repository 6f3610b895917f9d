import { execFileSync } from "node:child_process";

export const MAIN = "refs/heads/main";

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
};

/** "line 1\nline 2\n…", with some lines replaced by number. */
export const numbered = (length, replaced = {}) =>
  Array.from({ length }, (_, i) => `${replaced[i + 1] ?? `line ${i + 1}`}\n`).join("");

const octal = (byte) => `\\${byte.toString(8).padStart(3, "0")}`;
const spelt = (path) => `"${Array.from(Buffer.from(path), octal).join("")}"`;
const sized = (content) => [`data ${Buffer.byteLength(content)}\n`, content, "\n"];

function fileCommand([path, file]) {
  if (file === null) return [`D ${spelt(path)}\n`];
  const { mode = "100644", content, oid, name = path } = typeof file === "string" ? { content: file } : file;
  return oid ? [`M ${mode} ${oid} ${spelt(name)}\n`] : [`M ${mode} inline ${spelt(name)}\n`, ...sized(content)];
}

/** A real bare repository that a test writes to directly. */
export class Repo {
  #commits = 0;

  constructor(dir, ...initArgs) {
    this.dir = dir;
    this.git(["init", "--quiet", "--bare", "--initial-branch=main", ...initArgs]);
  }

  git(args, input) {
    const options = { env: { ...GIT_ENV, GIT_DIR: this.dir }, input, stdio: "pipe", maxBuffer: Infinity };
    return execFileSync("git", args, options).toString().trimEnd();
  }

  /**
   * Points `ref` at a new commit and returns its id. A file is its text, null to delete it, or
   * `{ mode, content | oid, name }`, where `content` and `name` may be Buffers.
   */
  commit(ref, parents, files, { time = 1_700_000_000 + this.#commits } = {}) {
    const parts = [
      `commit ${ref}\nmark :1\ncommitter Test <test@example.invalid> ${time} +0000\n`,
      ...sized(`commit ${++this.#commits}`),
      ...parents.map((parent, i) => `${i ? "merge" : "from"} ${parent}\n`),
      ...Object.entries(files).flatMap(fileCommand),
      "\nget-mark :1\n",
    ];
    return this.git(["fast-import", "--quiet", "--force"], Buffer.concat(parts.map((part) => Buffer.from(part))));
  }

  tip = (ref = MAIN) => this.git(["rev-parse", ref]);
  paths = (commit = MAIN) => this.git(["ls-tree", "-r", "-z", "--name-only", commit]).split("\0").slice(0, -1);
  read = (path, commit = MAIN) => `${this.git(["cat-file", "blob", `${commit}:${path}`])}\n`;
}
