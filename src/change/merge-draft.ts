import { type NewObject, TreeWriter } from "./merge-objects.ts";
import { bytesOfPath } from "./names.ts";
import { readCommit, readTree, type Tree, type TreeEntry } from "./objects.ts";
import { type Edit, MODE, NO_OBJECT, type ObjectSource, type Oid } from "./types.ts";

export interface FileState {
  mode: string;
  oid: Oid;
}

export type Keep = (object: NewObject) => void;

interface Entry extends TreeEntry {
  /** Only for a folder that some path leads into. */
  folder?: Folder;
}

interface Folder {
  stored: Tree | [];
  /** Only the entries that some path names. `size` counts the others too. */
  entries: Map<string, Entry>;
  size: number;
  writer?: TreeWriter;
}

/** What concerns one name in a folder: the edit of a file of that name, and the edits inside a folder of that name. */
interface Branch {
  file?: Edit;
  inside: Branches;
}

type Branches = Map<string, Branch>;

const ABSENT: FileState = { mode: MODE.absent, oid: NO_OBJECT };

function branchesOf(edits: Edit[]): Branches {
  const root: Branch = { inside: new Map() };
  for (const edit of edits) {
    let branch = root;
    for (const name of edit.path.split("/")) {
      const next = branch.inside.get(name) ?? { inside: new Map() };
      branch.inside.set(name, next);
      branch = next;
    }
    branch.file = edit;
  }
  return root.inside;
}

async function openFolder(source: ObjectSource, oid: Oid, branches: Branches): Promise<Folder> {
  const stored = await readTree(source, oid);
  const entries = new Map<string, Entry>();
  const opening: Promise<unknown>[] = [];
  for (const [name, { inside }] of branches) {
    const entry: Entry | undefined = stored.find(bytesOfPath(name));
    if (!entry) continue;
    entries.set(name, entry);
    if (entry.mode !== MODE.tree || inside.size === 0) continue;
    opening.push(openFolder(source, entry.oid, inside).then((folder) => Object.assign(entry, { folder })));
  }
  await Promise.all(opening);
  return { stored, entries, size: stored.size };
}

function rewrite(folder: Folder, branches: Branches, keep: Keep): NewObject {
  const removed: Entry[] = [];
  const added: Entry[] = [];
  for (const [name, branch] of branches) {
    const old = folder.entries.get(name);
    const now = rewriteEntry(name, old, branch, keep);
    folder.entries.delete(name);
    if (old) removed.push(old);
    if (!now) continue;
    folder.entries.set(name, now);
    added.push(now);
  }
  folder.writer ??= new TreeWriter(folder.stored);
  const tree = folder.writer.write(removed, added);
  folder.size = folder.writer.size;
  return tree;
}

function rewriteEntry(name: string, old: Entry | undefined, { file, inside }: Branch, keep: Keep): Entry | undefined {
  if (file && file.newMode !== MODE.absent) return { name, mode: file.newMode, oid: file.newBlob };
  if (inside.size === 0) return undefined;
  const folder = old?.folder ?? { stored: [], entries: new Map(), size: 0 };
  const tree = rewrite(folder, inside, keep);
  if (folder.size === 0) return undefined;
  keep(tree);
  return { name, mode: MODE.tree, oid: tree.oid, folder };
}

function vanishes({ mode, folder }: Entry, path: string, deleted: ReadonlySet<string>): boolean {
  if (mode !== MODE.tree) return deleted.has(path);
  if (!folder || folder.size === 0 || folder.size > folder.entries.size) return false;
  return [...folder.entries.values()].every((entry) => vanishes(entry, `${path}/${entry.name}`, deleted));
}

/** A commit's tree, to be edited in memory. It reads, and knows about, only the paths that it was opened for. */
export class Draft {
  readonly #root: Folder;

  private constructor(root: Folder) {
    this.#root = root;
  }

  static async open(source: ObjectSource, commit: Oid, files: Edit[]): Promise<Draft> {
    const { tree } = await readCommit(source, commit);
    return new Draft(await openFolder(source, tree, branchesOf(files)));
  }

  /** A folder is no file, so it counts as absent. */
  fileAt(path: string): FileState {
    const { entry, at } = this.#follow(path);
    return entry && at === path && entry.mode !== MODE.tree ? entry : ABSENT;
  }

  /** Whether, once `deleted` are gone, a new file would still meet a folder in its place or a file on its way. */
  blocks(path: string, deleted: ReadonlySet<string>): boolean {
    const { entry, at } = this.#follow(path);
    return entry !== undefined && !vanishes(entry, at, deleted);
  }

  /** Makes edits that nothing blocks, hands each new tree to `keep`, and returns the root's id. */
  apply(edits: Edit[], keep: Keep): Oid {
    const tree = rewrite(this.#root, branchesOf(edits), keep);
    keep(tree);
    return tree.oid;
  }

  /** What is at the path, or else the file at which the way there ends. */
  #follow(path: string): { entry: Entry | undefined; at: string } {
    for (let folder = this.#root, start = 0; ; ) {
      const slash = path.indexOf("/", start);
      if (slash < 0) return { entry: folder.entries.get(path.slice(start)), at: path };
      const entry = folder.entries.get(path.slice(start, slash));
      if (!entry?.folder) return { entry, at: path.slice(0, slash) };
      folder = entry.folder;
      start = slash + 1;
    }
  }
}
