import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { initHome } from "../../dist/home/init.js";
import { GateClient, generateKey } from "../../dist/index.js";
import { commitAll, git, makeHistory, servePlainGit } from "./git.mjs";

export const COMMAND = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const REPOSITORY = "bench";
const MAIN = "refs/heads/main";
const ROLES = {
  builder: ["builder"],
  first: ["reviewer"],
  second: ["reviewer"],
  ci: ["runner"],
  person: ["approver", "operator"],
};

const POLICY = {
  version: 1,
  target: MAIN,
  builders: { builder: { refs: "refs/heads/work/" } },
  limits: { files: 100_000, lines: 10_000_000 },
  checks: { unit: { runners: ["ci"] } },
  reviews: { code: { reviewers: ["first", "second"], count: 2 } },
  approvals: { people: { approvers: ["person"] } },
  require: ["unit", "code"],
  sensitive: { require: ["people"] },
};

/** `gate serve` as users run it, with its remote behind plain git over HTTP, and an ungated twin to push to. */
export class Bench {
  dir = mkdtempSync(join(tmpdir(), "gate-bench-"));
  home = join(this.dir, "home");
  local = join(this.dir, "local.git");
  remote = join(this.dir, "remote.git");
  keys = {};
  as = {};
  #made = 0;

  static async create({ policy, history = {} } = {}) {
    const bench = new Bench();
    process.once("exit", () => {
      bench.#gate?.kill("SIGKILL");
      rmSync(bench.dir, { recursive: true, force: true, maxRetries: 5 });
    });
    bench.start = bench.tip = await makeHistory(bench.local, history);
    for (const name of ["remote.git", "twin.git"])
      await git(bench.local, ["clone", "--quiet", "--bare", bench.local, join(bench.dir, name)]);
    bench.forge = await servePlainGit(bench.dir);
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    bench.url = `http://127.0.0.1:${probe.address().port}`;
    probe.close();

    initHome(bench.home, "bench");
    bench.setPolicy(REPOSITORY, policy);
    for (const [name, roles] of Object.entries(ROLES)) {
      bench.keys[name] = generateKey();
      const { d: _, ...jwk } = bench.keys[name];
      bench.write(`keys/${name}.yaml`, { kind: name === "person" ? "human" : "agent", roles, keys: [{ jwk }] });
      writeFileSync(join(bench.dir, `${name}.jwk`), JSON.stringify(bench.keys[name]), { mode: 0o600 });
      bench.as[name] = new GateClient({ url: bench.url, key: bench.keys[name] });
    }
    return bench;
  }

  #gate;

  write = (file, value) => writeFileSync(join(this.home, file), JSON.stringify(value));
  setPolicy = (repository, policy) =>
    this.write(`policy/${repository}.yaml`, { ...POLICY, remote: `${this.forge}/remote.git`, ...policy });
  envOf = (name) => ({
    PATH: process.env.PATH,
    HOME: this.dir,
    GATE_URL: this.url,
    GATE_KEY: join(this.dir, `${name}.jwk`),
  });

  async serve() {
    const log = join(this.dir, "gate.log");
    const args = [COMMAND, "serve", "--home", this.home, "--listen", new URL(this.url).host];
    this.#gate = spawn(process.execPath, args, { stdio: ["ignore", "ignore", openSync(log, "a")] });
    this.#gate.unref();
    while (!(await new GateClient({ url: this.url }).gate().catch(() => undefined))) {
      if (this.#gate.exitCode !== null) throw new Error(readFileSync(log, "utf8"));
      await sleep(5);
    }
    return this;
  }

  async stop() {
    this.#gate.ref();
    this.#gate.kill();
    await once(this.#gate, "exit");
  }

  /** Resident MiB of the API and the promoter together. */
  memory() {
    const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,comm="], { encoding: "utf8" })
      .trim()
      .split("\n")
      .map((row) => row.trim().split(/\s+/));
    const ours = rows.filter(
      ([pid, parent, , name]) => [pid, parent].includes(String(this.#gate.pid)) && !name.includes("git"),
    );
    return ours.reduce((sum, [, , kib]) => sum + kib / 1024, 0);
  }

  /** Runs the command to its end, and fails if it does. */
  async cli(name, args) {
    const child = spawn(process.execPath, [COMMAND, ...args], {
      env: this.envOf(name),
      cwd: this.dir,
      stdio: ["ignore", "ignore", "inherit"],
    });
    const [code] = await once(child, "exit");
    if (code !== 0) throw new Error(`gate ${args.join(" ")} exited ${code}`);
  }

  /** One commit for each set of files, on `base`, in `repo`. None is proposed yet. */
  async commit(fileSets, { base = this.tip, repo = this.remote } = {}) {
    const ids = fileSets.map(() => `change-${++this.#made}`);
    const commits = await commitAll(
      repo,
      fileSets.map((files, i) => ({ ref: `refs/heads/work/${ids[i]}`, from: base, files })),
    );
    return ids.map((request_id, i) => ({
      repository: REPOSITORY,
      request_id,
      base_commit: base,
      candidate_commit: commits[i],
      target_ref: MAIN,
    }));
  }

  push = (change, to) => git(this.local, ["push", "--quiet", `${this.forge}/${to}.git`, `work/${change.request_id}`]);
  propose = (change) =>
    this.as.builder.post("proposal", {
      ...change,
      source_ref: `refs/heads/work/${change.request_id}`,
      title: change.request_id,
    });
  approving = (change) => ({ ...change, review: "code", verdict: "approved", findings: [] });
  attest = (commit, attempt) =>
    this.as.ci.post("evidence", { repository: REPOSITORY, commit, check: "unit", result: "passed", attempt });
  control = (action) => this.as.person.post("control", { action, reason: "Benchmark." });

  async makeReady(change) {
    await this.propose(change);
    await this.attest(change.candidate_commit);
    for (const reviewer of ["first", "second"]) await this.as[reviewer].post("verdict", this.approving(change));
  }

  async landed(change) {
    const status = await this.as.person.status(change, { wait: 300 });
    if (status.state !== "promoted") throw new Error(`not promoted: ${JSON.stringify(status)}`);
    this.tip = status.promoted_commit;
  }
}
