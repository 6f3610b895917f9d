import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { waitFor } from "../../src/client/wait.ts";
import { GATE } from "../support/processes.ts";
import { GIT_ENV } from "../support/repo.ts";
import { REPOSITORY } from "../support/world.ts";

/** A user at a shell with no terminal, whose home folder is `dir`. */
export class Shell {
  constructor(dir, { cwd = dir, env = {} } = {}) {
    this.dir = dir;
    this.cwd = cwd;
    this.env = { ...GIT_ENV, HOME: dir, ...env };
  }

  with = ({ cwd = this.cwd, env = {} }) => new Shell(this.dir, { cwd, env: { ...this.env, ...env } });

  run(program, args) {
    return new Promise((resolve) => {
      const options = { cwd: this.cwd, env: this.env, maxBuffer: Infinity };
      execFile(program, args, options, (error, out, err) => resolve({ code: error?.code ?? 0, out, err })).stdin.end();
    });
  }

  gate = (...args) => this.run(process.execPath, [GATE, ...args]);

  async json(...args) {
    const { out, err } = await this.gate(...args, "--json");
    if (!out) throw new Error(err);
    return JSON.parse(out);
  }

  /** All that a command says and its exit code, less what differs from run to run. */
  async sees(...args) {
    const { code, out, err } = await this.gate(...args);
    return `\n${out}${err}(exit ${code})\n`
      .replaceAll(this.dir, "~")
      .replace(/\b([0-9a-f]{64}|[0-9a-f]{8}-[0-9a-f-]{27})\b/g, "<id>")
      .replace(/\b[0-9a-f]{40}\b/g, "<commit>")
      .replace(/\b[0-9a-f]{12}\b/g, "<short>")
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "<time>")
      .replace(/\b\d+s\b */g, "<n>s ")
      .replace(/ +$/gm, "");
  }

  git = (...args) => execFileSync("git", args, { cwd: this.cwd, env: this.env, stdio: "pipe" }).toString().trim();

  write(path, content) {
    mkdirSync(dirname(join(this.cwd, path)), { recursive: true });
    writeFileSync(join(this.cwd, path), content);
    return join(this.cwd, path);
  }

  commit(message, files) {
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message", message);
    return this.git("rev-parse", "HEAD");
  }
}

/** One of a world's cast, at a shell. */
export const shellOf = (world, name) => new Shell(world.dir, { env: world.envOf(name) });

/** The same, in a clone of their own. */
export function cloneOf(world, name) {
  shellOf(world, name).git("clone", world.remote.dir, name);
  return shellOf(world, name).with({ cwd: join(world.dir, name) });
}

/** A command line knows a request by its id alone. */
const request = (request_id) => ({ repository: REPOSITORY, request_id });

export const detailOf = (world, id) => world.as("maya").detail(request(id));
export const settled = (world, id) => waitFor(world.as("maya"), request(id), 45);
