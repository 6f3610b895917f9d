import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { readTree, Tree, type TreeEntry } from "./objects.ts";
import { type Edit, MODE, NO_OBJECT, type ObjectSource, type Oid } from "./types.ts";

/** A name that differs between two trees. A file that becomes a folder is two of these. */
interface Difference {
  name: string;
  isFolder: boolean;
  old: TreeEntry | undefined;
  now: TreeEntry | undefined;
}

/** The files at which `tree` differs from every one of `parents`, in git's order. The old side is the first parent's. */
export type TreeDiffer = (parents: (Oid | undefined)[], tree: Oid | undefined) => Promise<Edit[]>;

const NO_TREE = new Tree(NO_OBJECT, Buffer.alloc(0));

export const tooLarge = (what: string): GateError =>
  new GateError("too_large", `The change has ${what}.`, "Split it into smaller changes.");

/** Every file that differs, in git's order. `undefined` stands for the empty tree. */
export const diffTrees = (source: ObjectSource, oldTree: Oid | undefined, newTree: Oid | undefined): Promise<Edit[]> =>
  treeDiffer(source, LIMITS.changedFiles)([oldTree], newTree);

/**
 * All calls of the result share one `allowance` of files, and one of folders. A few small trees that name each other
 * many times can spell billions of paths, so each is counted before it is entered, whether or not it holds a file.
 */
export function treeDiffer(source: ObjectSource, allowance: number): TreeDiffer {
  const compared = new Map<string, Promise<Difference[]>>();
  const spent = { files: 0, folders: 0, names: 0 };
  const open = (oid: Oid | undefined) => (oid ? readTree(source, oid) : NO_TREE);

  function differences(old: Oid | undefined, now: Oid | undefined): Promise<Difference[]> {
    const key = `${old} ${now}`;
    const known = compared.get(key) ?? Promise.all([open(old), open(now)]).then((pair) => compare(...pair, allowance));
    compared.set(key, known);
    return known;
  }

  function spend(count: keyof typeof spent, amount: number): void {
    spent[count] += amount;
    if (spent.files > allowance) throw tooLarge(`more than ${allowance} changed files`);
    if (spent.folders > allowance) throw tooLarge(`more than ${allowance} changed folders`);
    if (spent.names > LIMITS.diffBytes) throw tooLarge(`more than ${LIMITS.diffBytes} bytes of paths`);
  }

  async function walk(
    parents: (Oid | undefined)[],
    tree: Oid | undefined,
    prefix: string,
    depth: number,
  ): Promise<Edit[]> {
    if (parents.includes(tree)) return [];
    if (depth > LIMITS.nesting) throw tooLarge(`folders nested more than ${LIMITS.nesting} deep`);
    const [first = [], ...rest] = await Promise.all(parents.map((parent) => differences(parent, tree)));
    const others = rest.map((list) => new Map(list.map((difference) => [keyOf(difference), difference])));
    const shared = first.filter((difference) => others.every((other) => other.has(keyOf(difference))));
    for (const { name, isFolder } of shared) {
      spend(isFolder ? "folders" : "files", 1);
      spend("names", prefix.length + name.length);
    }
    const edits = shared.map((difference): Edit | Promise<Edit[]> => {
      const { name, isFolder, old, now } = difference;
      if (!isFolder) return editOf(prefix + name, old, now);
      const olds = [old?.oid, ...others.map((other) => other.get(keyOf(difference))?.old?.oid)];
      return walk(olds, now?.oid, `${prefix}${name}/`, depth + 1);
    });
    return (await Promise.all(edits)).flat();
  }

  return (parents, tree) => walk(parents, tree, "", 0);
}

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
