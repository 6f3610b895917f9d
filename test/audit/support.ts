import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Comparison } from "../../src/audit/comparison.ts";
import { exportTo } from "../../src/audit/export.ts";
import { Folder } from "../../src/audit/folder.ts";
import { verifyExport } from "../../src/audit/verify.ts";
import { withMirrorOf } from "../../src/git/borrow.ts";
import { Clone } from "../../src/git/clone.ts";
import { loadGateSigner, readGateKeys } from "../../src/home/gate-keys.ts";
import { GENESIS, seal } from "../../src/journal/entries.ts";
import { idOf, peek } from "../../src/records/envelope.ts";
import { signerOf } from "../../src/records/signer.ts";
import { eventually } from "../support/processes.ts";
import { MAIN } from "../support/repo.ts";
import { GATE_ID, REPOSITORY, refused } from "../support/world.ts";

/** A world's export, and what an auditor or a forger can do with it. */
export class Export {
  constructor(world, name = "export") {
    this.world = world;
    this.folder = new Folder(join(world.dir, name));
  }

  static async of(world, name) {
    const exported = new Export(world, name);
    await exported.extend();
    return exported;
  }

  extend = () => exportTo(this.world.as("maya"), this.folder.dir);
  trust = () => ({ id: GATE_ID, keys: readGateKeys(this.world.home) });
  verify = (options) => verifyExport(this.folder, this.trust(), options);
  lines = () => readFileSync(this.folder.journal, "utf8").split("\n").slice(0, -1);
  write = (lines) => writeFileSync(this.folder.journal, lines.map((line) => `${line}\n`).join(""));

  async verifyWith(repo = this.world.remote.dir, options = {}) {
    const clone = await Clone.at(repo);
    return withMirrorOf(clone, (mirror) => this.verify({ ...options, comparison: new Comparison(clone, mirror) }));
  }

  /** What the verifier says of a copy that someone with every key has rewritten. */
  async faultAfter(edit, how = "verify") {
    const saved = [this.lines(), this.folder.signedHead()];
    await this.forge(edit);
    const { message } = await refused(this[how](), "not_verified");
    this.write(saved[0]);
    writeFileSync(this.folder.head, saved[1]);
    return message;
  }

  /**
   * Rewrites the journal into a sound chain under a sound head. `edit` changes the entries in place or returns others.
   * An entry's `payload` is signed afresh if it changed, with its signer's key or with that of its `signAs`.
   */
  async forge(edit) {
    const entries = this.lines().map((line) => {
      const entry = JSON.parse(line);
      return entry.jws ? { ...entry, payload: peek(entry.jws).payload } : entry;
    });
    const [lines, renamed] = [[], new Map()];
    let head = GENESIS;
    for (const { seq, prev, at, payload, signAs, ...draft } of edit(entries) ?? entries) {
      if (draft.kind === "intent" && payload.head.hash === peek(draft.jws).payload.head.hash) payload.head = head;
      const text = JSON.stringify(payload)?.replace(/[0-9a-f]{64}/g, (id) => renamed.get(id) ?? id);
      if (signAs || (payload && text !== JSON.stringify(peek(draft.jws).payload))) {
        const key = this.world.keys[signAs ?? draft.signer];
        const signer = await (key ? signerOf(key) : loadGateSigner(this.world.home, "promoter"));
        const old = draft.jws;
        draft.jws = await signer.sign(draft.kind, GATE_ID, JSON.parse(text));
        if (old) renamed.set(idOf(old), idOf(draft.jws));
      }
      const sealed = seal(head, draft, new Date(at));
      lines.push(sealed.line);
      head = sealed.head;
    }
    this.write(lines);
    writeFileSync(this.folder.head, await (await loadGateSigner(this.world.home, "api")).sign("head", GATE_ID, head));
  }
}

export const last = (entries, kind) => entries.findLast((entry) => entry.kind === kind);

export async function land(world, files, options) {
  const change = await world.ready(files, options);
  await world.lands(change);
  return change;
}

/** Has the queue land these changes, which are ready: passes each of its runs. */
export async function drain(world, changes, fields = {}) {
  const isLanded = async (change) => (await world.status(change)).state === "promoted";
  await eventually(async () => {
    const job = await world.as("ci").claim();
    if (job) await world.attest(job.commit, { attempt: job.attempt, ...fields });
    return (await Promise.all(changes.map(isLanded))).every(Boolean);
  });
}

/** Moves the target behind the gate's back, and waits until the gate has noticed. */
export async function bypass(world, parent = world.tip()) {
  const commit = world.remote.commit(MAIN, [parent], { "hotfix.txt": `after ${world.tip()}\n` });
  await eventually(async () => (await world.as("maya").me()).repositories[0].tip === commit);
  return commit;
}

export const release = (world, commit, environment = "production") =>
  world.post("deploy", "release", { repository: REPOSITORY, commit, environment });
