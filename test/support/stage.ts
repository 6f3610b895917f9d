import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { startApi } from "../../src/api/start.ts";
import { GateClient } from "../../src/client/client.ts";
import { Home } from "../../src/home/home.ts";
import { initHome } from "../../src/home/init.ts";
import { startPromoter } from "../../src/promoter/start.ts";
import { generateKey, publicPart } from "../../src/records/signer.ts";
import { eventually, freePort, runGate, spawnGate } from "./processes.ts";
import { MAIN, numbered, Repo } from "./repo.ts";
import { scratch } from "./scratch.ts";

export const GATE_ID = "test-gate";
export const REPOSITORY = "books";

export const CAST = {
  ada: { kind: "agent", roles: ["builder"], family: "alpha" },
  bo: { kind: "agent", roles: ["builder"], family: "alpha" },
  rita: { kind: "agent", roles: ["reviewer"], family: "beta" },
  remy: { kind: "agent", roles: ["reviewer"], family: "gamma" },
  ci: { kind: "service", roles: ["runner"] },
  ci2: { kind: "service", roles: ["runner"] },
  maya: { kind: "human", roles: ["approver", "operator"] },
  noor: { kind: "human", roles: ["approver", "builder"] },
  deploy: { kind: "service", roles: ["releaser"] },
  guest: { kind: "agent", roles: ["reviewer"], family: "beta" },
};

export const POLICY = {
  version: 1,
  target: MAIN,
  builders: Object.fromEntries(["ada", "bo", "noor"].map((name) => [name, { refs: `refs/heads/agents/${name}/` }])),
  checks: { unit: { runners: ["ci", "ci2"] } },
  reviews: { correctness: { reviewers: ["rita", "remy"] } },
  approvals: { maintainers: { approvers: ["maya", "noor"] } },
  require: ["unit", "correctness"],
  sensitive: { require: ["maintainers"] },
  releasers: ["deploy"],
};

const FILES = {
  "README.md": "books\n",
  "src/ledger.ts": numbered(30),
  "src/auth/session.ts": numbered(10),
  "test/ledger.test.ts": numbered(5),
};

/** A real gate, its home and a real remote. `World` adds what the cast does. */
export class Stage {
  dir = scratch();
  home = join(this.dir, "home");
  remote = new Repo(join(this.dir, "remote.git"));
  remoteUrl = this.remote.dir;
  keys = {};
  #clients = new Map();
  #running = {};

  constructor(settings = {}) {
    onTestFinished(() => this.stop());
    this.remote.commit(MAIN, [], FILES);
    initHome(this.home, GATE_ID);
    this.write("gate.yaml", { id: GATE_ID, ...settings });
    for (const name of Object.keys(CAST)) this.enrol(name);
  }

  /** Replaces a file of the home at once, with text or with JSON. */
  write(file, content) {
    const [draft, path] = [join(this.dir, "draft"), join(this.home, file)];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, typeof content === "string" ? content : JSON.stringify(content, null, 2), { mode: 0o600 });
    renameSync(draft, path);
  }

  setPolicy(changes = {}) {
    this.write(`policy/${REPOSITORY}.yaml`, { ...POLICY, remote: this.remoteUrl, ...changes });
  }

  enrol(name, identity = {}, key = {}) {
    this.keys[name] ??= generateKey();
    this.write(`keys/${name}.yaml`, {
      ...CAST[name],
      keys: [{ jwk: publicPart(this.keys[name]), ...key }],
      ...identity,
    });
  }

  /** Starts the API, and the promoter unless told not to, inside the test's own process. */
  async start({ promoter = true } = {}) {
    if (promoter) await this.startPromoter();
    this.#running.api = await startApi(new Home(this.home), {
      listen: this.url ? new URL(this.url).host : "127.0.0.1:0",
    });
    this.url = this.#running.api.url;
  }

  async startPromoter() {
    this.#running.promoter = await startPromoter(new Home(this.home));
    await this.#running.promoter.settled;
  }

  /** Stops what `start` started: both parts, or "api" or "promoter". */
  async stop(...parts) {
    for (const part of parts.length ? parts : ["api", "promoter"]) {
      await this.#running[part]?.stop();
      this.#running[part] = undefined;
    }
  }

  /** Starts `gate serve` as real processes, which the result can `kill`. */
  async serve(args = [], options = {}) {
    this.url ??= `http://127.0.0.1:${await freePort()}`;
    const gate = spawnGate(["serve", "--home", this.home, "--listen", new URL(this.url).host, ...args], options);
    const isUp = () =>
      fetch(`${this.url}/healthz`).then(
        (reply) => reply.ok,
        () => false,
      );
    await eventually(isUp, () => `the gate did not start: ${gate.output.stderr}`);
    return gate;
  }

  /** The typed client, under one identity's key. */
  as(name) {
    const key = this.keys[name];
    if (!this.#clients.has(key)) this.#clients.set(key, new GateClient({ url: this.url, key }));
    return this.#clients.get(key);
  }

  envOf(name) {
    if (!name) return { HOME: this.dir };
    const file = join(this.dir, `${name}.jwk`);
    writeFileSync(file, JSON.stringify(this.keys[name]), { mode: 0o600 });
    return { HOME: this.dir, GATE_URL: this.url, GATE_KEY: file };
  }

  /** Runs the real command, `as` an identity: `{ code, stdout, stderr }`. */
  gate(args, { as, env, ...options } = {}) {
    return runGate(args, { cwd: this.dir, env: { ...this.envOf(as), ...env }, ...options });
  }
}
