import { type Merge, type Mergeable, mergeChange, textsToMerge } from "../change/merge.ts";
import { type ParentsOf, standings } from "../change/merge-base.ts";
import { Draft } from "../change/merge-draft.ts";
import { readCommit } from "../change/objects.ts";
import type { Oid, Position } from "../change/types.ts";
import { TextMerges } from "./merge-text.ts";
import type { Mirror } from "./mirror.ts";

const MOST_REMEMBERED = 200_000;

/** Each move of the target walks the same stretch of history again, down to the oldest open request's base. */
const remembered = new WeakMap<Mirror, Map<Oid, Oid[]>>();

function parentsIn(mirror: Mirror): ParentsOf {
  const memory = remembered.get(mirror) ?? new Map<Oid, Oid[]>();
  if (memory.size > MOST_REMEMBERED) memory.clear();
  remembered.set(mirror, memory);
  return async (commit) => {
    const parents = memory.get(commit) ?? (await readCommit(mirror.objects, commit)).parents;
    memory.set(commit, parents);
    return parents;
  };
}

/** The members whose base and candidate the mirror holds. */
export async function presentIn<M extends Mergeable>({ objects }: Mirror, members: M[]): Promise<M[]> {
  const commits = [...new Set(members.flatMap(({ change }) => [change.base, change.candidate]))];
  const found = await Promise.all(commits.map((commit) => objects.info(commit)));
  const held = new Set(commits.filter((_, i) => found[i]?.type === "commit"));
  return members.filter(({ change }) => held.has(change.base) && held.has(change.candidate));
}

/** Merges each member alone on `onto`, on trial, and makes no commit. */
export async function mergeAlone<M extends Mergeable>(mirror: Mirror, onto: Oid, members: M[]): Promise<Map<M, Merge>> {
  if (members.length === 0) return new Map();
  const files = members.flatMap(({ change }) => change.files);
  const draft = await Draft.open(mirror.objects, onto, files);
  const texts = new TextMerges(mirror);
  await texts.merge(members.flatMap((member) => textsToMerge(draft, member)));
  return new Map(members.map((member) => [member, mergeChange(draft, member, texts.blobOf)]));
}

/** How each member stands to `tip`, in their order. With `merge`, each that is behind is merged on trial. */
export async function positionsOf(
  mirror: Mirror,
  tip: Oid,
  members: Mergeable[],
  options: { merge: boolean },
): Promise<Position[]> {
  const present = await presentIn(mirror, members);
  const changes = present.map(({ change }) => change);
  const found = await standings(parentsIn(mirror), tip, changes);
  const bases = new Map(present.map((member, i) => [member, found[i]]));
  const tried = options.merge ? present.filter((member) => bases.get(member) === "behind") : [];
  const trials = await mergeAlone(mirror, tip, tried);
  return members.map((member): Position => {
    const base = bases.get(member) ?? "astray";
    const trial = trials.get(member);
    if (trial?.conflicts.length) return { base, conflicts: trial.conflicts };
    return trial?.edits.length === 0 ? { base, empty: true } : { base };
  });
}
