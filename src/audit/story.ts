import { taskIdOf } from "../decide/claim.ts";
import { GateError } from "../errors.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { type History, historyOf, type RequestKey } from "../ledger/history.ts";
import type { Stories, Story } from "../views/audit.ts";
import { happeningOf } from "./happening.ts";
import { ofKinds, oldestFirst, type Past, readerBefore } from "./past.ts";
import { search } from "./search.ts";

export interface StoryQuery {
  repository: string;
  /** A request, a commit or a path. */
  of: string;
  limit: number;
}

/** For one request, what the reader may see. */
export type Discretion = (request: RequestKey) => Promise<(entry: Entry) => boolean>;

async function entriesOf(reader: Reader, { proposals, proposal, intent }: History): Promise<Entry[]> {
  const key = proposal.payload;
  const own = await reader.topics([topic.request(key), topic.word(key), topic.denials(key)]);
  const tested = [
    ...proposals.map(({ payload }) => payload.candidate_commit),
    ...ofKind(own, "ejection").map(({ commit }) => commit),
    ...(intent ? [intent.payload.to] : []),
  ];
  const task = taskIdOf({ proposals });
  const related = await reader.topics([
    ...tested.map((commit) => topic.evidence(key.repository, commit)),
    ...(task ? [topic.task(key.repository, task)] : []),
  ]);
  return [...own.filter(({ kind }) => kind !== "sighting"), ...ofKind(related, "evidence", "task")];
}

/**
 * For each receipt, the first release to each environment of a tip that held it: its own, or a later one.
 * A rewind may have taken the change off the target, so it is told, and no tip after it counts.
 */
async function aftermathOf(past: Past, repository: string, receipts: number[]): Promise<Map<number, Entry[]>> {
  const tales = receipts.map((seq) => ({ seq, rewound: Infinity, reached: new Set<string>(), entries: [] as Entry[] }));
  for await (const entry of oldestFirst(past, ofKinds("release", "move"), Math.min(...receipts))) {
    if ((entry.kind !== "release" && entry.kind !== "move") || entry.payload.repository !== repository) continue;
    const landed = tales.filter(({ seq }) => seq < entry.seq);
    if (entry.kind === "move") {
      for (const tale of landed.filter(({ rewound }) => entry.payload.move === "rewind" && rewound === Infinity)) {
        tale.rewound = entry.seq;
        tale.entries.push(entry);
      }
      continue;
    }
    const { environment, commit } = entry.payload;
    const waiting = landed.filter(({ reached }) => !reached.has(environment));
    if (waiting.length === 0) continue;
    const onCommit = await readerBefore(past, entry.seq).topics([topic.commit(repository, commit)]);
    const tip = ofKind(onCommit, "receipt").find(({ payload }) => payload.to === commit)?.seq ?? 0;
    for (const tale of waiting.filter(({ seq, rewound }) => seq <= tip && tip < rewound)) {
      tale.reached.add(environment);
      tale.entries.push(entry);
    }
  }
  return new Map(tales.map(({ seq, entries }) => [seq, entries]));
}

function storyOf({ proposal: { payload, builder, change }, closing }: History, entries: Entry[]): Story {
  const { repository, request_id, title } = payload;
  return {
    repository,
    request_id,
    title,
    builder,
    state: !closing ? "open" : closing.kind === "receipt" ? "promoted" : "withdrawn",
    paths: change.files.map(({ path }) => path),
    events: entries.sort((a, b) => a.seq - b.seq).map(happeningOf),
  };
}

/** Who proposed it, what was reviewed and tested, who approved it, and where it was deployed. */
export async function storiesOf(past: Past, query: StoryQuery, discretion?: Discretion): Promise<Stories> {
  const { repository, of, limit } = query;
  const { requests, moves } = await search(past, repository, of, limit + 1);
  if (requests.length + moves.length === 0) {
    throw new GateError(
      "not_found",
      `The journal of ${repository} has no request, commit or path ${of}`,
      "A path is given from the top of the repository. For a commit that may have gone round the gate, run: gate audit verify --repo",
    );
  }
  const reader = readerBefore(past, past.head.seq + 1);
  const found = await Promise.all(
    requests.slice(0, limit).map((request_id) => historyOf(reader, { repository, request_id })),
  );
  const histories = found.filter((history) => history !== undefined);
  const receipts = histories.flatMap(({ closing }) => (closing?.kind === "receipt" ? closing.seq : []));
  const aftermath = await aftermathOf(past, repository, receipts);

  const tell = async (history: History): Promise<Story> => {
    const entries = [...(await entriesOf(reader, history)), ...(aftermath.get(history.closing?.seq ?? 0) ?? [])];
    return storyOf(history, discretion ? entries.filter(await discretion(history.proposal.payload)) : entries);
  };
  return {
    requests: await Promise.all(histories.map(tell)),
    moves: moves.map(happeningOf),
    more: requests.length > limit,
  };
}
