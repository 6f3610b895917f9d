import { inMiB, LIMITS } from "../limits.ts";
import { diffTrees, tooLarge, treeDiffer } from "./diff-trees.ts";
import { commitsBetween } from "./history.ts";
import { type Commit, readCommit } from "./objects.ts";
import type { Edit, GitObject, ObjectSource, Oid, Shape } from "./types.ts";

/** The root trees between which an edit was found. A root commit has no old one. */
export type TreePair = [old: Oid | undefined, now: Oid];

export interface TracedShape {
  shape: Shape;
  origins: Map<Edit, TreePair>;
}

const COMMITS_AT_ONCE = 32;
/** The commits of a change may touch one file many times, so together they are allowed more than the net change. */
const EDITS_ON_THE_WAY = 4 * LIMITS.changedFiles;
const CACHE_BYTES = 64 * 1024 * 1024;
const SQUASH = "Squash its commits, or split it into smaller changes.";

export const unrelated = (base: Oid, candidate: Oid): Shape<never> => ({
  base,
  candidate,
  descends: false,
  commits: [],
  files: [],
  interim: [],
});

/** Which objects this reads depends on the two commits alone, so a pack of those objects gives the same answer. */
export const shapeOf = async (source: ObjectSource, base: Oid, candidate: Oid): Promise<Shape> =>
  (await traceShape(recording(source), base, candidate)).shape;

/** The shape, and where each edit comes from. Some objects are read twice, so give it a source that caches. */
export async function traceShape(objects: ObjectSource, base: Oid, candidate: Oid): Promise<TracedShape> {
  const source = rationed(objects);
  const [from, to] = await Promise.all([readCommit(source, base), readCommit(source, candidate)]);
  const commits = await commitsBetween(source, from, to);
  if (!commits) return { shape: unrelated(base, candidate), origins: new Map() };

  const files = await diffTrees(source, from.tree, to.tree);
  const origins = new Map<Edit, TreePair>(files.map((file) => [file, [from.tree, to.tree]]));
  const interim: Edit[] = [];
  // A lone commit has the base for a parent, so whatever it alters is in the net change.
  if (commits.length > 1) {
    const results = new Set(files.map(resultOf));
    for await (const { edits, trees } of editsByCommit(source, commits)) {
      for (const edit of edits.filter((edit) => !results.has(resultOf(edit)))) {
        results.add(resultOf(edit));
        origins.set(edit, trees);
        interim.push(edit);
      }
      if (interim.length > LIMITS.interimEdits)
        throw tooLarge(`more than ${LIMITS.interimEdits} edits that later commits undo or replace`, SQUASH);
    }
    interim.sort((a, b) => (resultOf(a) < resultOf(b) ? -1 : 1));
  }
  const shape = { base, candidate, descends: true, commits: commits.map(({ oid }) => oid), files, interim };
  return { shape, origins };
}

/** Commits and trees can be made to shrink a thousandfold, so the limit on a fetch does not bound their reading. */
function rationed(source: ObjectSource): ObjectSource {
  const counted = new Set<Oid>();
  let bytes = 0;
  return {
    async read(oid) {
      const object = await source.read(oid);
      if (!counted.has(oid)) bytes += object.bytes.length;
      counted.add(oid);
      if (bytes <= LIMITS.historyBytes) return object;
      throw tooLarge(`more than ${inMiB(LIMITS.historyBytes)} of commits and trees`, SQUASH);
    },
  };
}

const resultOf = ({ path, newMode, newBlob }: Edit): string => `${path}\0${newMode}${newBlob}`;

async function* editsByCommit(
  source: ObjectSource,
  commits: Commit[],
): AsyncGenerator<{ edits: Edit[]; trees: TreePair }> {
  const differ = treeDiffer(source, EDITS_ON_THE_WAY);
  async function editsOf({ parents, tree }: Commit) {
    const olds = await Promise.all(parents.map(async (parent) => (await readCommit(source, parent)).tree));
    const edits = await differ(olds.length > 0 ? [...new Set(olds)] : [undefined], tree);
    return { edits, trees: [olds[0], tree] satisfies TreePair };
  }
  for (let start = 0; start < commits.length; start += COMMITS_AT_ONCE) {
    yield* await Promise.all(commits.slice(start, start + COMMITS_AT_ONCE).map(editsOf));
  }
}

/** Notes every object that is asked for, and keeps the most recent ones at hand. */
export function recording(source: ObjectSource): ObjectSource & { reads: Set<Oid> } {
  const reads = new Set<Oid>();
  const cache = new Map<Oid, Promise<GitObject>>();
  let cachedBytes = 0;

  async function load(oid: Oid): Promise<GitObject> {
    const object = await source.read(oid);
    cachedBytes += object.bytes.length;
    if (cachedBytes > CACHE_BYTES) {
      cache.clear();
      cachedBytes = 0;
    }
    return object;
  }

  function read(oid: Oid): Promise<GitObject> {
    const object = cache.get(oid) ?? load(oid);
    reads.add(oid);
    cache.set(oid, object);
    return object;
  }

  return { reads, read };
}
