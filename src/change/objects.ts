import { GateError } from "../errors.ts";
import { nameFromBytes } from "./names.ts";
import { type GitObject, MODE, type ObjectSource, type Oid } from "./types.ts";

export interface Commit {
  oid: Oid;
  tree: Oid;
  parents: Oid[];
  /** The committer's date in seconds, or 0 where it cannot be read. Whoever makes a commit chooses it. */
  time: number;
}

export interface TreeEntry {
  name: string;
  /** One of `MODE`, however the tree spells it. */
  mode: string;
  oid: Oid;
}

const OID_BYTES = 20;
const SPACE = 0x20;
const SLASH = 0x2f;
const DOT = 0x2e;
const KIND = { mask: 0o170000, file: 0o100000, symlink: 0o120000, tree: 0o040000 };

const invalid = (oid: Oid, fault: string): GateError =>
  new GateError("object_invalid", `Object ${oid} ${fault}.`, "Run git fsck, and make the commits again with git.");

/** The bytes of an object, which must be of the given type. */
export async function readAs(source: ObjectSource, oid: Oid, type: GitObject["type"]): Promise<Buffer> {
  const object = await source.read(oid);
  if (object.type !== type) throw invalid(oid, `is a ${object.type}, where a ${type} is needed`);
  return object.bytes;
}

/** As in git, parents count only directly after the tree line. */
export function parseCommit(oid: Oid, bytes: Buffer): Commit {
  const end = bytes.indexOf("\n\n");
  const lines = bytes.toString("latin1", 0, end < 0 ? bytes.length : end).split("\n");
  const idAt = (line: number, field: string): Oid => {
    const match = /^(tree|parent) ([0-9a-f]{40})$/i.exec(lines[line] ?? "");
    if (match?.[1] !== field || !match[2]) throw invalid(oid, `is a commit with a malformed ${field} line`);
    // A slice would keep the whole header alive for as long as the id is.
    return Buffer.from(match[2], "hex").toString("hex");
  };
  const tree = idAt(0, "tree");
  const parents: Oid[] = [];
  while (lines[parents.length + 1]?.startsWith("parent ")) parents.push(idAt(parents.length + 1, "parent"));
  const committer = lines.find((line) => line.startsWith("committer ")) ?? "";
  const time = Number.parseInt(committer.slice(committer.lastIndexOf(">") + 1), 10);
  return { oid, tree, parents, time: Number.isSafeInteger(time) ? time : 0 };
}

export const readCommit = async (source: ObjectSource, oid: Oid): Promise<Commit> =>
  parseCommit(oid, await readAs(source, oid, "commit"));

/**
 * A raw tree, checked whole when it is made: its entries are well formed, in git's order, and no name comes twice.
 * An entry is decoded only when it is asked for, so that a wide folder costs one pass over its bytes.
 */
export class Tree {
  readonly bytes: Buffer;
  /** Where each entry starts, and then where the last one ends. */
  readonly #starts: number[] = [0];
  readonly #names: number[] = [];
  readonly #modes: string[] = [];

  constructor(oid: Oid, bytes: Buffer) {
    this.bytes = bytes;
    for (let index = 0; this.#start(index) < bytes.length; index++) {
      if (!this.#scan(this.#start(index))) throw invalid(oid, "is a tree with a malformed entry");
      if (index > 0 && (this.order(index - 1, this, index) >= 0 || this.#repeatsFile(index))) {
        throw invalid(oid, "is a tree with repeated or unsorted entries");
      }
    }
  }

  get size(): number {
    return this.#names.length;
  }

  entry(index: number): TreeEntry {
    const end = this.#nameEnd(index);
    return {
      name: nameFromBytes(this.bytes.subarray(this.#names[index], end)),
      mode: this.#modes[index] as string,
      oid: this.bytes.toString("hex", end + 1, end + 1 + OID_BYTES),
    };
  }

  *[Symbol.iterator](): Iterator<TreeEntry> {
    for (let index = 0; index < this.size; index++) yield this.entry(index);
  }

  /** The raw bytes of `count` entries. */
  slice(index: number, count: number): Buffer {
    return this.bytes.subarray(this.#start(index), this.#start(index + count));
  }

  /** The entry of this name, be it a file or a folder. */
  find(name: Buffer): TreeEntry | undefined {
    const index = this.#search(name, 0) ?? this.#search(name, SLASH);
    return index === undefined ? undefined : this.entry(index);
  }

  /** Git's order: by the bytes of the name, with a slash after a folder's. */
  order(index: number, other: Tree, otherIndex: number): number {
    const start = other.#names[otherIndex] as number;
    return this.#compare(index, other.bytes, start, other.#nameEnd(otherIndex), other.#suffix(otherIndex));
  }

  #compare(index: number, name: Buffer, from: number, to: number, suffix: number): number {
    const { bytes } = this;
    const end = this.#nameEnd(index);
    let mine = this.#names[index] as number;
    let theirs = from;
    while (mine < end && theirs < to && bytes[mine] === name[theirs]) {
      mine++;
      theirs++;
    }
    return (
      (mine < end ? (bytes[mine] as number) : this.#suffix(index)) - (theirs < to ? (name[theirs] as number) : suffix)
    );
  }

  #search(name: Buffer, suffix: number): number | undefined {
    for (let low = 0, high = this.size; low < high; ) {
      const middle = (low + high) >>> 1;
      const order = this.#compare(middle, name, 0, name.length, suffix);
      if (order === 0) return middle;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return undefined;
  }

  /** A file and a folder of one name need not be neighbours: `a`, `a.c` and `a/` are in order. */
  #repeatsFile(index: number): boolean {
    if (this.#modes[index] !== MODE.tree) return false;
    return this.#search(this.bytes.subarray(this.#names[index], this.#nameEnd(index)), 0) !== undefined;
  }

  #scan(start: number): boolean {
    const { bytes } = this;
    let at = start;
    let mode = 0;
    for (; bytes[at] !== SPACE; at++) {
      const digit = (bytes[at] ?? 0) - 0x30;
      if (digit < 0 || digit > 7) return false;
      mode = (mode << 3) | digit;
    }
    if (at === start) return false;
    const name = ++at;
    for (; bytes[at] !== 0; at++) if (at >= bytes.length || bytes[at] === SLASH) return false;
    const leadsElsewhere = at - name <= 2 && bytes[name] === DOT && bytes[at - 1] === DOT;
    if (at === name || leadsElsewhere || at + OID_BYTES >= bytes.length) return false;
    this.#names.push(name);
    this.#modes.push(normalMode(mode));
    this.#starts.push(at + 1 + OID_BYTES);
    return true;
  }

  #start(index: number): number {
    return this.#starts[index] as number;
  }

  #nameEnd(index: number): number {
    return this.#start(index + 1) - OID_BYTES - 1;
  }

  #suffix(index: number): number {
    return this.#modes[index] === MODE.tree ? SLASH : 0;
  }
}

function normalMode(mode: number): string {
  const kind = mode & KIND.mask;
  if (kind === KIND.file) return mode & 0o100 ? MODE.executable : MODE.file;
  if (kind === KIND.symlink) return MODE.symlink;
  return kind === KIND.tree ? MODE.tree : MODE.submodule;
}

/** A tree is checked once for as long as its source keeps the bytes, since many changes share one base. */
const checked = new WeakMap<Buffer, Tree>();

export async function readTree(source: ObjectSource, oid: Oid): Promise<Tree> {
  const bytes = await readAs(source, oid, "tree");
  const tree = checked.get(bytes) ?? new Tree(oid, bytes);
  checked.set(bytes, tree);
  return tree;
}
