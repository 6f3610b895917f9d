import type { Edit } from "../change/types.ts";
import type { Verdict } from "../decide/facts.ts";
import { fileOf, isComplete, rangeOf } from "../decide/verdict-rule.ts";
import { sha256 } from "../digest.ts";
import type { Finding } from "../records/schemas.ts";
import { short } from "../text.ts";
import { distanceOf, likenessOf, type Words, wordsOf } from "./likeness.ts";
import { type Move, moved, type Place } from "./place.ts";

/** Follows findings across reviewers and revisions. This is presentation: nothing here lifts or decides anything. */

/** One finding of one verdict. */
export interface Remark {
  verdict: Verdict;
  finding: Finding;
  revision: number;
  place: Place;
  words: Words;
  /** The later revision in which its reviewer looked again, at other content, and did not repeat it. */
  clearedIn?: number;
}

/** The remarks that are taken to be one finding. */
export interface Thread {
  /** Where it is in the latest revision that was added. */
  place: Place;
  /** In order of revision. */
  remarks: Remark[];
  /** The last revision that changed its file. */
  editedIn: number;
}

/** One revision, and what was said of it. */
export interface Round {
  revision: number;
  files: Edit[];
  verdicts: Verdict[];
  /** By the path in the revision before. A file that is not here has not moved. */
  moves: ReadonlyMap<string, Move>;
}

/** These bound the comparisons when a reviewer heaps up findings. What lies beyond them is taken as new. */
const LATEST = 2000;
const NEAREST = 32;

/** From the remark that arrived first, so that no later verdict changes it, on whichever revision. */
export function idOf({ remarks }: Thread): string {
  const { verdict, finding } = remarks.reduce((a, b) => (b.verdict.seq < a.verdict.seq ? b : a));
  return short(sha256(`${verdict.id} ${verdict.payload.findings.indexOf(finding)}`));
}

/** What each reviewer said last. */
export function voicesOf({ remarks }: Thread): Remark[] {
  const byVoice = remarks.map(
    (remark) => [`${remark.verdict.signer} ${remark.verdict.payload.review}`, remark] as const,
  );
  return [...new Map(byVoice).values()];
}

export function remarkOf(
  verdict: Verdict,
  finding: Finding,
  { revision, files }: Omit<Round, "verdicts" | "moves">,
): Remark {
  const path = fileOf(files, finding)?.path ?? finding.path;
  const lines = finding.lines === undefined ? undefined : rangeOf(finding.lines);
  return { verdict, finding, revision, place: { path, lines }, words: wordsOf(finding.claim) };
}

interface Pairing {
  remark: Remark;
  thread: Thread;
  likeness: number;
}

function pairingsOf(remark: Remark, inFile: Thread[]): Pairing[] {
  const near: { thread: Thread; distance: number }[] = [];
  for (const thread of inFile) {
    const distance = distanceOf(thread.place, remark.place);
    if (distance !== undefined) near.push({ thread, distance });
  }
  return near
    .sort((a, b) => a.distance - b.distance)
    .slice(0, NEAREST)
    .flatMap(({ thread, distance }) => {
      const said = voicesOf(thread).map(({ words }) => words);
      const likeness = likenessOf(distance, remark.words, said);
      return likeness === undefined ? [] : { remark, thread, likeness };
    });
}

/**
 * Gives each of one verdict's remarks to the thread that it is most like, or to a new one. What a reviewer kept apart
 * stays apart. Returns the threads that a remark may be repeating, though it was too doubtful to say which.
 */
export function join(threads: Thread[], remarks: Remark[]): Set<Thread> {
  const byPath = new Map(remarks.map(({ place }): [string, Thread[]] => [place.path, []]));
  for (const thread of threads.slice(-LATEST)) byPath.get(thread.place.path)?.push(thread);
  const options = new Map(remarks.map((remark) => [remark, pairingsOf(remark, byPath.get(remark.place.path) ?? [])]));
  const [taken, doubtful, settled] = [new Set<Thread>(), new Set<Thread>(), new Set<Remark>()];
  const unplaced = new Set(remarks);
  for (const { remark, thread, likeness } of [...options.values()].flat().sort((a, b) => b.likeness - a.likeness)) {
    if (settled.has(remark) || taken.has(thread)) continue;
    settled.add(remark);
    const equals =
      options.get(remark)?.filter((other) => other.likeness === likeness && !taken.has(other.thread)) ?? [];
    if (equals.length > 1) {
      for (const other of equals) doubtful.add(other.thread);
      continue;
    }
    taken.add(thread);
    unplaced.delete(remark);
    if (thread.remarks.at(-1)?.revision !== remark.revision && remark.place.lines) thread.place = remark.place;
    thread.remarks.push(remark);
  }
  for (const remark of unplaced) threads.push({ place: remark.place, remarks: [remark], editedIn: 0 });
  return doubtful;
}

/** Silence about content that has not changed is not a fix, unless the reviewer says that it is. */
function clears({ signer, payload }: Verdict, { verdict, revision }: Remark, thread: Thread): boolean {
  if (signer !== verdict.signer || payload.review !== verdict.payload.review || !isComplete(payload)) return false;
  return thread.editedIn > revision || (payload.resolves?.includes(verdict.id) ?? false);
}

/** Carries the threads on to the next revision. */
export function addRound(threads: Thread[], round: Round): void {
  for (const thread of threads) {
    const move = round.moves.get(thread.place.path);
    if (move) thread.place = moved(thread.place, move);
    if (move?.edited) thread.editedIn = round.revision;
  }
  const doubtful = new Set(
    round.verdicts.flatMap((verdict) => {
      const remarks = verdict.payload.findings.map((finding) => remarkOf(verdict, finding, round));
      return [...join(threads, remarks)];
    }),
  );
  for (const thread of threads.filter((each) => !doubtful.has(each))) {
    for (const voice of voicesOf(thread).filter(({ revision }) => revision < round.revision))
      if (round.verdicts.some((verdict) => clears(verdict, voice, thread))) voice.clearedIn ??= round.revision;
  }
}
