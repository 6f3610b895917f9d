import type { Dossier, Proposal } from "../decide/facts.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { lineFollower, type Move } from "../findings/place.ts";
import { addRound, type Thread } from "../findings/threads.ts";
import type { Mirror } from "../git/mirror.ts";
import { bothTexts, editsWithRenames } from "../git/moves.ts";
import { absentFrom } from "../ledger/materialise.ts";
import { sameSubject } from "../records/subject.ts";

const blobsOf = ({ change }: Proposal): Map<string, string> =>
  new Map(change.files.map(({ path, newBlob }) => [path, newBlob]));

/** What became of these files between two revisions. Git is asked only when the journal shows that one has changed. */
async function movesOf(mirror: Mirror, from: Proposal, to: Proposal, paths: Set<string>): Promise<Map<string, Move>> {
  const [before, after] = [blobsOf(from), blobsOf(to)];
  const isRebased = from.change.base !== to.change.base;
  const differs = (path: string): boolean => before.get(path) !== after.get(path);
  const suspects = [...paths].filter((path) => differs(path) || (isRebased && !before.has(path)));
  const [old, now] = [from.change.candidate, to.change.candidate];
  // The commits of a superseded revision are pruned in time. Its findings then keep their file and lose their lines.
  if (suspects.length === 0 || (await absentFrom(mirror, [old, now])).size > 0) {
    return new Map(suspects.filter(differs).map((path) => [path, { path, edited: true }]));
  }

  const moves = new Map<string, Move>();
  for (const [path, edit] of await editsWithRenames(mirror, old, now)) {
    if (!paths.has(path)) continue;
    const edited = edit.oldBlob !== edit.newBlob;
    const texts = edited ? await bothTexts(mirror, edit) : undefined;
    moves.set(path, { path: edit.path, edited, follow: texts && lineFollower(...texts) });
  }
  return moves;
}

/** The findings of every revision up to the dossier's own, each followed to where it is in that one. */
export async function threadsOf(mirror: Mirror, { proposals, verdicts }: Dossier): Promise<Thread[]> {
  const threads: Thread[] = [];
  const revisions = revisionsOf(proposals).map(({ latest }) => latest);
  for (const [i, proposal] of revisions.entries()) {
    const paths = new Set(threads.map(({ place }) => place.path));
    addRound(threads, {
      revision: i + 1,
      files: proposal.change.files,
      verdicts: verdicts.filter(({ payload }) => sameSubject(payload, proposal.payload)),
      moves: await movesOf(mirror, revisions[i - 1] ?? proposal, proposal, paths),
    });
  }
  return threads;
}
