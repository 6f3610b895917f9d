import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import { historyOf } from "../ledger/history.ts";
import { newestFirst, ofKinds, type Past, readerBefore } from "./past.ts";

/** From what someone asks about, to the requests that it names. */

export interface Found {
  /** Newest first. */
  requests: string[];
  moves: Entry<"move">[];
}

const COMMIT = /^[0-9a-f]{7,40}$/;
const isProposal = ofKinds("proposal");

function requestsWith(entry: Entry, prefix: string): string[] {
  const isIt = (commit: string): boolean => commit.startsWith(prefix);
  if (entry.kind === "proposal") return entry.change.commits.some(isIt) ? [entry.payload.request_id] : [];
  if (entry.kind !== "receipt") return [];
  return entry.payload.changes.filter(({ commit }) => isIt(commit)).map(({ request_id }) => request_id);
}

/** Candidates and queue commits are indexed by their full ids. Any other commit takes a pass over the journal. */
async function byCommit(past: Past, repository: string, prefix: string): Promise<Found> {
  const indexed = await readerBefore(past, past.head.seq + 1).topics([topic.commit(repository, prefix)]);
  const isLanding = ofKinds("receipt", "move");
  const entries = ofKind(indexed, "receipt").length
    ? indexed.reverse()
    : newestFirst(past, (line) => isLanding(line) || (isProposal(line) && line.includes(`"${prefix}`)));
  const [requests, moves] = [new Set<string>(), [] as Entry<"move">[]];
  for await (const entry of entries) {
    if (!("payload" in entry && "repository" in entry.payload && entry.payload.repository === repository)) continue;
    for (const request of requestsWith(entry, prefix)) requests.add(request);
    if (entry.kind === "move" && entry.payload.to.startsWith(prefix)) moves.unshift(entry);
  }
  return { requests: [...requests], moves };
}

/** The requests of which any revision touches this file, or anything in this folder. */
async function byPath(past: Past, repository: string, spelling: string, most: number): Promise<Found> {
  const wanted = spelling.replace(/^\.?\/|\/$/g, "");
  const needle = `"path":${JSON.stringify(wanted).slice(0, -1)}`;
  const requests = new Set<string>();
  for await (const entry of newestFirst(past, (line) => isProposal(line) && line.includes(needle))) {
    if (entry.kind !== "proposal" || entry.payload.repository !== repository) continue;
    const edits = [...entry.change.files, ...entry.change.interim];
    if (edits.some(({ path }) => path === wanted || path.startsWith(`${wanted}/`)))
      requests.add(entry.payload.request_id);
    if (requests.size === most) break;
  }
  return { requests: [...requests], moves: [] };
}

/** A request's id comes before a commit, and a commit before a path. `./` makes anything a path. */
export async function search(past: Past, repository: string, what: string, most: number): Promise<Found> {
  if (await historyOf(readerBefore(past, past.head.seq + 1), { repository, request_id: what }))
    return { requests: [what], moves: [] };
  const prefix = what.toLowerCase();
  const found = COMMIT.test(prefix) ? await byCommit(past, repository, prefix) : undefined;
  return found && found.requests.length + found.moves.length > 0 ? found : byPath(past, repository, what, most);
}
