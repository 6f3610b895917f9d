import { createHash } from "node:crypto";
import { onTestFinished } from "vitest";
import { MODE, NO_OBJECT } from "../../src/change/types.ts";
import { openMirror } from "../../src/git/mirror.ts";
import { Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";

/** Objects in memory, which may be ones that git would never write. */
export class Store {
  #objects = new Map();

  add(type, content) {
    const bytes = Buffer.from(content);
    const oid = createHash("sha1").update(`${type} ${bytes.length}\0`).update(bytes).digest("hex");
    this.#objects.set(oid, { type, bytes });
    return oid;
  }

  blob = (content) => this.add("blob", content);

  /** Entries are `[mode, name, oid]`, written in the order given. */
  tree = (entries) => this.add("tree", rawTree(entries));

  commit(tree, parents, time) {
    const links = parents.map((parent) => `parent ${parent}\n`).join("");
    return this.add("commit", `tree ${tree}\n${links}committer T <t> ${time} +0000\n\n${this.#objects.size}`);
  }

  /** An edit from one content to another, either of which may be null. */
  edit = (path, before, after, modes = {}) => ({
    path,
    oldMode: before === null ? MODE.absent : MODE.file,
    newMode: after === null ? MODE.absent : MODE.file,
    oldBlob: before === null ? NO_OBJECT : this.blob(before),
    newBlob: after === null ? NO_OBJECT : this.blob(after),
    ...modes,
  });

  read = async (oid) => this.#objects.get(oid) ?? Promise.reject(new Error(`no object ${oid}`));
}

export const rawTree = (entries) =>
  Buffer.concat(entries.flatMap(([mode, name, oid]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(oid, "hex")]));

/** A mirror that the test commits to directly. */
export async function writableMirror() {
  const repo = new Repo(scratch());
  const mirror = await openMirror(repo.dir);
  onTestFinished(() => mirror.close());
  let refs = 0;
  const commit = (parents, files, options) => repo.commit(`refs/heads/c${refs++}`, parents, files, options);
  return { repo, mirror, commit };
}

export const PNG = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");
