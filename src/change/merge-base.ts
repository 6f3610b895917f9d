import { readCommit } from "./objects.ts";
import type { ObjectSource, Oid, Position, Shape } from "./types.ts";

export type ParentsOf = (commit: Oid) => Promise<Oid[]>;

export type Span = Pick<Shape, "base" | "candidate" | "descends" | "commits">;

/** Most bases lie on the tip's own line, where walking on from them is wasted. So they move once in so many rounds. */
const BASE_PACE = 8;

/** The commits that one walk has read. Its course depends on nothing else, so a pack of them lets it be repeated. */
class Graph {
  readonly parents = new Map<Oid, Oid[]>();
  readonly #parentsOf: ParentsOf;

  constructor(parentsOf: ParentsOf) {
    this.#parentsOf = parentsOf;
  }

  async read(commits: Oid[]): Promise<void> {
    const unread = commits.filter((commit) => !this.parents.has(commit));
    await Promise.all(unread.map(async (commit) => this.parents.set(commit, await this.#parentsOf(commit))));
  }

  /** Adds `starts` and their known ancestors to `marked`, short of `except`. Returns the new ones that are unread. */
  spread(starts: Oid[], marked: Set<Oid>, except?: Set<Oid>): Oid[] {
    const unread: Oid[] = [];
    for (const commit of starts) {
      if (marked.has(commit) || except?.has(commit)) continue;
      marked.add(commit);
      const parents = this.parents.get(commit);
      if (!parents) unread.push(commit);
      else for (const parent of parents) starts.push(parent);
    }
    return unread;
  }

  parentsOfAll(commits: Oid[]): Oid[] {
    return commits.flatMap((commit) => this.parents.get(commit) ?? []);
  }
}

/** The commit at which the first-parent lines of the tip and all of `others` have met, if they ever do. */
async function findFloor(graph: Graph, tip: Oid, others: Oid[]): Promise<Oid | undefined> {
  const seen = new Set([tip, ...others]);
  const meetings = new Set(others);
  const walkers = new Set(seen);
  const firstParent = (commit: Oid) => graph.parents.get(commit)?.[0];
  let roots = 0;
  let leader: Oid | undefined = tip;
  for (let round = 1; walkers.size + roots > 1; round++) {
    if (roots > 1) return undefined;
    const moving: Oid[] = leader && round % BASE_PACE > 0 ? [leader] : [...walkers];
    await graph.read(moving);
    for (const commit of moving) {
      const parent = firstParent(commit);
      const next = parent && !seen.has(parent) ? parent : undefined;
      walkers.delete(commit);
      if (commit === leader) leader = next;
      if (next) {
        seen.add(next);
        walkers.add(next);
      } else if (parent) meetings.add(parent);
      else roots++;
    }
  }
  let floor = tip;
  for (let commit: Oid | undefined = tip; commit; commit = firstParent(commit)) {
    if (meetings.has(commit)) floor = commit;
  }
  return floor;
}

/** The tip, the floor, and at least every ancestor of the tip that is not the floor's. */
async function heldAbove(graph: Graph, tip: Oid, floor: Oid | undefined): Promise<Set<Oid>> {
  const under = new Set<Oid>();
  const held = new Set(floor ? [floor] : []);
  let lower = graph.spread([...held], under);
  let upper = graph.spread([tip], held, under);
  // A merged branch may fork below the floor. Walking down from the floor as well is what ends the walk along it.
  while (upper.length > 0) {
    await graph.read(upper);
    upper = graph.spread(graph.parentsOfAll(upper), held, under);
    if (upper.length === 0) break;
    await graph.read(lower);
    lower = graph.spread(graph.parentsOfAll(lower), under);
    upper = upper.filter((commit) => !under.has(commit));
  }
  return held;
}

/**
 * How each change stands to `tip`. The common ancestors of a candidate and the tip are the base's, plus whichever of
 * the change's own commits the tip holds. None of those is an ancestor of a base, so history below the point where the
 * bases meet is not read. Dates play no part, since anyone can forge them.
 */
export async function standings(parentsOf: ParentsOf, tip: Oid, spans: Span[]): Promise<Position["base"][]> {
  const graph = new Graph(parentsOf);
  const starts = spans.map(({ base, candidate, descends }) => (descends ? base : candidate));
  const held = await heldAbove(graph, tip, await findFloor(graph, tip, starts));
  return spans.map(({ base, candidate, descends, commits }) => {
    if (base === tip && (descends || !held.has(candidate))) return "tip";
    if (held.has(candidate)) return "landed";
    return descends && held.has(base) && !commits.some((commit) => held.has(commit)) ? "behind" : "astray";
  });
}

/** Reads only commits. A change pack that was recorded from this call serves a later one with the same changes. */
export const positionsFrom = (source: ObjectSource, tip: Oid, spans: Span[]): Promise<Position["base"][]> =>
  standings(async (commit) => (await readCommit(source, commit)).parents, tip, spans);
