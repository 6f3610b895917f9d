import { LIMITS } from "../limits.ts";
import { tooLarge } from "./diff-trees.ts";
import { type Commit, readCommit } from "./objects.ts";
import type { ObjectSource, Oid } from "./types.ts";

/** How many commits dated before the base a straight line may have, before the base's own history is consulted. */
const BACKDATED = 100;
/** As in git, the walk goes on for a few commits after the dates say that it is done. */
const SLOP = 5;
/** Past this many of the base's ancestors, whatever is still in doubt counts as part of the change. */
const ANCESTORS = 10 * LIMITS.commitsPerChange;

const tooManyCommits = () => tooLarge(`more than ${LIMITS.commitsPerChange} commits`);

/**
 * The commits of `base..candidate`, the candidate first, or undefined when it does not descend from the base.
 * Dates only steer the walk. A commit is left out only once parent links from the base have been followed to it.
 */
export async function commitsBetween(
  source: ObjectSource,
  base: Commit,
  candidate: Commit,
): Promise<Commit[] | undefined> {
  if (candidate.oid === base.oid) return [];
  const line = [candidate];
  for (let commit = candidate, backdated = 0; commit.parents.length <= 1 && backdated < BACKDATED; ) {
    const [parent] = commit.parents;
    if (parent === base.oid) return line;
    if (!parent || base.parents.includes(parent) || base.parents.includes(commit.oid)) return undefined;
    if (line.length === LIMITS.commitsPerChange) throw tooManyCommits();
    commit = await readCommit(source, parent);
    line.push(commit);
    if (commit.time < base.time) backdated++;
  }
  return walkByDate(source, base, candidate);
}

/** Walks back from both ends, newest first, until all that is left to visit is held by the base. */
async function walkByDate(source: ObjectSource, base: Commit, candidate: Commit): Promise<Commit[] | undefined> {
  const seen = new Map([base, candidate].map((commit) => [commit.oid, commit]));
  const held = new Set([base.oid]);
  /** Seen and not known to be held: those still to visit, and those visited. */
  const open = new Set([candidate.oid]);
  const taken = new Map<Oid, Commit>();
  const queue: Commit[] = [];
  enqueue(queue, candidate);
  enqueue(queue, base);

  function hold(parents: Oid[]): void {
    const pending = [...parents];
    for (const oid of pending) {
      held.add(oid);
      open.delete(oid);
      for (const parent of taken.get(oid)?.parents ?? []) pending.push(parent);
      taken.delete(oid);
    }
  }

  let descends = false;
  let oldestTaken = Number.POSITIVE_INFINITY;
  let slop = SLOP;
  for (let commit = queue.pop(); commit; commit = queue.pop()) {
    if (open.size > 0 || commit.time >= oldestTaken) slop = SLOP;
    if (open.size === 0 && (!descends || slop-- === 0)) break;
    if (open.delete(commit.oid)) {
      taken.set(commit.oid, commit);
      if (taken.size > LIMITS.commitsPerChange) throw tooManyCommits();
      descends ||= commit.parents.includes(base.oid);
      oldestTaken = Math.min(oldestTaken, commit.time);
    } else if (held.size > ANCESTORS) continue;
    else hold(commit.parents);

    const unseen = [...new Set(commit.parents)].filter((oid) => !seen.has(oid));
    if (open.size + unseen.length > LIMITS.commitsPerChange) throw tooManyCommits();
    for (const parent of await Promise.all(unseen.map((oid) => readCommit(source, oid)))) {
      seen.set(parent.oid, parent);
      if (!held.has(parent.oid)) open.add(parent.oid);
      enqueue(queue, parent);
    }
  }
  return descends ? [...taken.values()] : undefined;
}

/** The newest commit is last. Of equal dates, the first to come is the first to go. */
function enqueue(queue: Commit[], commit: Commit): void {
  queue.splice(queue.findLastIndex((other) => other.time < commit.time) + 1, 0, commit);
}
