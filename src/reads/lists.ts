import { awaitedApprovers } from "../decide/approvals.ts";
import { needsPerson } from "../decide/evaluate.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { RequestFile } from "../ledger/board.ts";
import { definitionOf } from "../policy/naming.ts";
import type { State, StatusList } from "../views/status.ts";
import { seenBy, statusOf } from "./status.ts";
import { allScenes, readsAll, readsRequest, type Scene, type Viewer, viewRepository } from "./viewer.ts";

export interface Page {
  limit: number;
  /** `seq.offset`: an entry, and how many of its requests have been given. One receipt may close thousands. */
  cursor?: string;
}

export interface Filter extends Page {
  repository?: string;
  request_id?: string;
  source_ref?: string;
  state?: State | "open" | "closed";
}

interface Row {
  scene: Scene;
  file: RequestFile;
}

const cursorOf = ({ cursor = "" }: Page): [seq: number, offset: number] => {
  const [seq = 0, offset = 0] = cursor.split(".").map(Number);
  return [seq, offset];
};

/** Oldest first. Only the rows of the page are rendered. */
async function openPage(
  viewer: Viewer,
  scenes: Scene[],
  page: Page,
  isWanted: (row: Row) => boolean,
): Promise<StatusList> {
  const [after] = cursorOf(page);
  const all = await Promise.all(
    scenes.map(async (scene) => (await viewer.ledger.board.open(scene.repository)).map((file) => ({ scene, file }))),
  );
  const seqOf = ({ file }: Row): number => file.history.proposal.seq;
  const rows: Row[] = [];
  for (const row of all.flat().sort((a, b) => seqOf(a) - seqOf(b))) {
    if (rows.length > page.limit) break;
    if (seqOf(row) > after && readsRequest(viewer, row.scene, row.file) && isWanted(row)) rows.push(row);
  }
  const last = rows.length > page.limit ? rows[page.limit - 1] : undefined;
  return {
    proposals: rows.slice(0, page.limit).map(({ scene, file }) => statusOf(viewer, scene, file)),
    next: last ? `${seqOf(last)}.0` : null,
  };
}

/** The requests that an entry closes, the last first. */
export const closedBy = (entry: Entry): string[] => {
  if (entry.kind === "receipt") return entry.payload.changes.map(({ request_id }) => request_id).reverse();
  return entry.kind === "control" && entry.payload.action === "withdraw" ? [entry.payload.request_id] : [];
};

/** Newest first. With a `state`, a page may be short and still have a next. */
async function closedPage(viewer: Viewer, scenes: Scene[], filter: Filter): Promise<StatusList> {
  const { journal, board } = viewer.ledger;
  const [from, offset] = cursorOf(filter);
  const latest = await Promise.all(
    scenes.map(async (scene) =>
      (await journal.latest(topic.closings(scene.repository), filter.limit + 2, from ? from + 1 : undefined)).map(
        (entry) => ({ scene, entry }),
      ),
    ),
  );
  const closed = latest
    .flat()
    .sort((a, b) => b.entry.seq - a.entry.seq)
    .flatMap(({ scene, entry }) => closedBy(entry).map((request_id, i) => ({ scene, request_id, seq: entry.seq, i })))
    .filter(({ seq, i }) => seq !== from || i >= offset);
  const statuses = await Promise.all(
    closed.slice(0, filter.limit).map(async ({ scene, request_id }) => {
      const file = await board.find({ repository: scene.repository, request_id });
      return file ? statusOf(viewer, scene, file) : [];
    }),
  );
  const next = closed[filter.limit];
  return {
    proposals: statuses.flat().filter(({ state }) => filter.state === "closed" || state === filter.state),
    next: next ? `${next.seq}.${next.i}` : null,
  };
}

/** By id or by source, in any state, newest first. */
async function lookUp(
  viewer: Viewer,
  scenes: Scene[],
  { request_id, source_ref = "", limit }: Filter,
): Promise<StatusList> {
  const { journal, board } = viewer.ledger;
  const rows: Row[] = [];
  for (const scene of scenes) {
    const { repository } = scene;
    const proposed = request_id
      ? []
      : ofKind(await journal.latest(topic.source(repository, source_ref), limit), "proposal");
    for (const id of new Set(request_id ? [request_id] : proposed.map(({ payload }) => payload.request_id))) {
      const file = await board.find({ repository, request_id: id });
      if (!file || !readsRequest(viewer, scene, file)) continue;
      if (!source_ref || file.history.proposal.payload.source_ref === source_ref) rows.push({ scene, file });
    }
  }
  rows.sort((a, b) => b.file.history.proposal.seq - a.file.history.proposal.seq);
  return { proposals: rows.slice(0, limit).map(({ scene, file }) => statusOf(viewer, scene, file)), next: null };
}

export async function listProposals(viewer: Viewer, filter: Filter): Promise<StatusList> {
  const { repository, request_id, source_ref, state = "open" } = filter;
  const named = (await allScenes(viewer)).filter(
    (scene) => repository === undefined || scene.repository === repository,
  );
  if (request_id || source_ref) return lookUp(viewer, named, filter);
  const scenes = repository ? [await viewRepository(viewer, repository)] : named;
  if (state === "closed" || state === "promoted" || state === "withdrawn") {
    return closedPage(
      viewer,
      scenes.filter((scene) => readsAll(viewer, scene)),
      filter,
    );
  }
  return openPage(
    viewer,
    scenes,
    filter,
    ({ scene, file }) => state === "open" || statusOf(viewer, scene, file).state === state,
  );
}

/** What waits for this person, with its checks and reviews passed. */
export async function inboxOf(viewer: Viewer, page: Page): Promise<StatusList> {
  return openPage(viewer, await allScenes(viewer), page, ({ scene, file }) => {
    const { evaluation } = seenBy(viewer, scene, file);
    if (file.history.intent || !needsPerson(evaluation.conditions)) return false;
    return evaluation.conditions.some(({ name, status }) => {
      const definition = status === "waiting" ? definitionOf(scene.authority.policy, name) : undefined;
      return (
        definition?.kind === "approval" && awaitedApprovers(evaluation, definition.rule).includes(viewer.identity.name)
      );
    });
  });
}
