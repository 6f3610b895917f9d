import { createHash } from "node:crypto";
import { bytesOfPath } from "./names.ts";
import type { Tree, TreeEntry } from "./objects.ts";
import { type GitObject, MODE, type Oid } from "./types.ts";

/** An object that a merge made. */
export interface NewObject extends GitObject {
  oid: Oid;
  /** An earlier version, of `size` bytes, whose first `head` and last `tail` bytes are also this one's. */
  like?: { oid: Oid; size: number; head: number; tail: number };
}

export const headerOf = ({ type, bytes }: GitObject): string => `${type} ${bytes.length}\0`;

export function newObject(type: GitObject["type"], bytes: Buffer): NewObject {
  return { type, bytes, oid: createHash("sha1").update(headerOf({ type, bytes })).update(bytes).digest("hex") };
}

/** One entry of a tree, as bytes held in a latin1 string. Git orders a tree by `key`. */
interface Row {
  key: string;
  text: string;
}

function rowOf({ name, mode, oid }: TreeEntry): Row {
  const raw = bytesOfPath(name).toString("latin1");
  const id = Buffer.from(oid, "hex").toString("latin1");
  if (mode === MODE.tree) return { key: `${raw}/`, text: `40000 ${raw}\0${id}` };
  return { key: raw, text: `${mode} ${raw}\0${id}` };
}

/** Writes one folder's tree again and again, copying the bytes of the entries that stay. */
export class TreeWriter {
  #rows: Row[];
  #bytes: Buffer;
  #oid: Oid | undefined;

  /** Entries are spelt anew, as git does, since old history may hold modes that fsck refuses in a push. */
  constructor(entries: Tree | []) {
    this.#rows = Array.from(entries, rowOf);
    this.#bytes = Buffer.from(this.#rows.map((row) => row.text).join(""), "latin1");
  }

  get size(): number {
    return this.#rows.length;
  }

  write(removed: TreeEntry[], added: TreeEntry[]): NewObject {
    const changes = new Map<string, Row | undefined>();
    for (const entry of removed) changes.set(rowOf(entry).key, undefined);
    for (const row of added.map(rowOf)) changes.set(row.key, row);

    const old = this.#rows;
    const rows: Row[][] = [];
    const pieces: Buffer[] = [];
    let index = 0;
    let offset = 0;
    for (const key of [...changes.keys()].sort()) {
      const place = this.#placeOf(key);
      const start = offset;
      rows.push(old.slice(index, place));
      for (; index < place; index++) offset += (old[index] as Row).text.length;
      pieces.push(this.#bytes.subarray(start, offset));
      if (old[index]?.key === key) offset += (old[index++] as Row).text.length;
      const row = changes.get(key);
      if (row) {
        rows.push([row]);
        pieces.push(Buffer.from(row.text, "latin1"));
      }
    }
    const size = this.#bytes.length;
    const tree = newObject("tree", Buffer.concat([...pieces, this.#bytes.subarray(offset)]));
    if (this.#oid) tree.like = { oid: this.#oid, size, head: pieces[0]?.length ?? 0, tail: size - offset };

    this.#rows = [];
    for (const run of [...rows, old.slice(index)]) for (const row of run) this.#rows.push(row);
    this.#bytes = tree.bytes;
    this.#oid = tree.oid;
    return tree;
  }

  #placeOf(key: string): number {
    let low = 0;
    for (let high = this.#rows.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.#rows[middle] as Row).key < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
