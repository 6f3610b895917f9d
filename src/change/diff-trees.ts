import { GateError } from "../errors.ts";
import { inMiB, LIMITS } from "../limits.ts";
import { readTree, Tree, type TreeEntry } from "./objects.ts";
import { type Edit, MODE, NO_OBJECT, type ObjectSource, type Oid } from "./types.ts";

/** A name that differs between two trees. A file that becomes a folder is two of these. */
interface Difference {
  name: string;
  isFolder: boolean;
  old: TreeEntry | undefined;
  now: TreeEntry | undefined;
}

/** How many paths there are in and below a folder, and how long they are together. */
interface Count {
  files: number;
  folders: number;
  characters: number;
}

/** The differences in one folder, wherever that folder lies. */
interface Folder {
  entries: { difference: Difference; inside?: Folder }[];
  count: Count;
}

/** The files at which `tree` differs from every one of `parents`, in git's order. The old side is the first parent's. */
export type TreeDiffer = (parents: (Oid | undefined)[], tree: Oid | undefined) => Promise<Edit[]>;

const NO_TREE = new Tree(NO_OBJECT, Buffer.alloc(0));

export const tooLarge = (what: string, remedy = "Split it into smaller changes."): GateError =>
  new GateError("too_large", `The change has ${what}.`, remedy);

/** Every file that differs, in git's order. `undefined` stands for the empty tree. */
export const diffTrees = (source: ObjectSource, oldTree: Oid | undefined, newTree: Oid | undefined): Promise<Edit[]> =>
  treeDiffer(source, LIMITS.changedFiles)([oldTree], newTree);

/**
 * All calls of the result share one `allowance` of files, and one of folders. A few small trees that name each other
 * many times can spell billions of paths, so each folder is compared once, and paths are counted before any is made.
 */
export function treeDiffer(source: ObjectSource, allowance: number): TreeDiffer {
  const folders = new Map<string, Promise<Folder>>();
  const [compared, listed] = [noPaths(), noPaths()];
  const open = (oid: Oid | undefined) => (oid ? readTree(source, oid) : NO_TREE);

  function add(total: Count, more: Count): void {
    total.files += more.files;
    total.folders += more.folders;
    total.characters += more.characters;
    if (total.files > allowance) throw tooLarge(`more than ${allowance} changed files`);
    if (total.folders > allowance) throw tooLarge(`more than ${allowance} changed folders`);
    if (total.characters > LIMITS.pathBytes) throw tooLarge(`more than ${inMiB(LIMITS.pathBytes)} of paths`);
  }

  function folderOf(parents: (Oid | undefined)[], tree: Oid | undefined, depth: number): Promise<Folder> {
    const key = `${depth} ${tree} ${parents}`;
    const folder = folders.get(key) ?? compareFolder(parents, tree, depth);
    folders.set(key, folder);
    return folder;
  }

  async function compareFolder(parents: (Oid | undefined)[], tree: Oid | undefined, depth: number): Promise<Folder> {
    if (parents.includes(tree)) return { entries: [], count: noPaths() };
    if (depth > LIMITS.nesting) throw tooLarge(`folders nested more than ${LIMITS.nesting} deep`);
    const [after, befores] = await Promise.all([open(tree), Promise.all(parents.map(open))]);
    const [first = [], ...rest] = befores.map((before) => compare(before, after, allowance));
    const others = rest.map((list) => new Map(list.map((difference) => [keyOf(difference), difference])));
    const shared = first.filter((difference) => others.every((other) => other.has(keyOf(difference))));
    // Counted on the way down too, which bounds the reading where no two folders are alike.
    for (const difference of shared) add(compared, countOf(difference));

    const entries = await Promise.all(
      shared.map(async (difference) => {
        if (!difference.isFolder) return { difference };
        const olds = [difference, ...others.map((other) => other.get(keyOf(difference)))].map((side) => side?.old?.oid);
        return { difference, inside: await folderOf(olds, difference.now?.oid, depth + 1) };
      }),
    );
    const count = noPaths();
    for (const { difference, inside } of entries) add(count, countOf(difference, inside?.count));
    return { entries, count };
  }

  return async (parents, tree) => {
    const root = await folderOf(parents, tree, 0);
    add(listed, root.count);
    return editsIn(root, "");
  };
}

const noPaths = (): Count => ({ files: 0, folders: 0, characters: 0 });

const countOf = ({ name, isFolder }: Difference, inside = noPaths()): Count => ({
  files: inside.files + (isFolder ? 0 : 1),
  folders: inside.folders + (isFolder ? 1 : 0),
  characters: inside.characters + name.length * (1 + inside.files + inside.folders),
});

const editsIn = ({ entries }: Folder, prefix: string): Edit[] =>
  entries.flatMap(({ difference: { name, old, now }, inside }) =>
    inside ? editsIn(inside, `${prefix}${name}/`) : editOf(prefix + name, old, now),
  );

const keyOf = ({ name, isFolder }: Difference): string => (isFolder ? `${name}/` : name);

const editOf = (path: string, old: TreeEntry | undefined, now: TreeEntry | undefined): Edit => ({
  path,
  oldMode: old?.mode ?? MODE.absent,
  newMode: now?.mode ?? MODE.absent,
  oldBlob: old?.oid ?? NO_OBJECT,
  newBlob: now?.oid ?? NO_OBJECT,
});

function compare(before: Tree, after: Tree, allowance: number): Difference[] {
  const found: Difference[] = [];
  for (let i = 0, j = 0; i < before.size || j < after.size; ) {
    const order = i === before.size ? 1 : j === after.size ? -1 : before.order(i, after, j);
    const equal = order === 0 ? equalRun(before, i, after, j) : 0;
    i += equal;
    j += equal;
    if (equal > 0) continue;
    const old = order <= 0 ? before.entry(i++) : undefined;
    const now = order >= 0 ? after.entry(j++) : undefined;
    // Two spellings of one mode are different bytes, and no difference.
    if (old?.oid === now?.oid && old?.mode === now?.mode) continue;
    const { name, mode } = (old ?? now) as TreeEntry;
    found.push({ name, isFolder: mode === MODE.tree, old, now });
    if (found.length > 2 * allowance) throw tooLarge(`more than ${allowance} changed files`);
  }
  return found;
}

/** How many entries from here on are known to be the same bytes, found in doubling strides. */
function equalRun(before: Tree, i: number, after: Tree, j: number): number {
  const most = Math.min(before.size - i, after.size - j);
  let run = 0;
  while (run < most) {
    const stride = Math.min(run + 1, most - run);
    if (!before.slice(i + run, stride).equals(after.slice(j + run, stride))) break;
    run += stride;
  }
  return run;
}
