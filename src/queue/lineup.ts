import type { Oid } from "../change/types.ts";
import type { Evaluation } from "../decide/evaluate.ts";
import type { Authority } from "../decide/facts.ts";
import { type Line, stepsAfter } from "../decide/planner/line.ts";
import { type Settlement, settle } from "../decide/planner/plan.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { topic } from "../journal/filing.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { knownTip } from "../ledger/situation.ts";
import { type JudgedRun, judgeRuns } from "./runs.ts";

/** A ready change. Its ticket is new for each proposal and each retry, so that old runs do not count for or against it. */
export interface Waiting {
  ticket: string;
  /** Where its revision began in the journal. */
  since: number;
  file: RequestFile;
  evaluation: Evaluation;
}

/** What the promoter should land next. */
export interface Landing {
  how: "fast-forward" | "queue";
  from: Oid;
  changes: Waiting[];
  /** The run that tested the queue's commit. A landing whose changes require no check has none. */
  run?: JudgedRun;
}

/** A repository's ready changes and what should happen to them. The API and the promoter derive the same one. */
export interface Lineup {
  tip: Oid;
  /** Oldest first, by ticket. */
  waiting: Map<string, Waiting>;
  /** Ready, but in conflict with one ahead of them. */
  clashing: (Waiting & { ahead: Waiting })[];
  /** With `landing: queue`, unless there is nothing to plan. */
  planned?: { line: Line; runs: JudgedRun[]; settlement: Settlement };
  landing?: Landing;
}

const FATES_REMEMBERED = { entries: 50, changes: 300 };

/** A line is derived again at every event, so what has not changed is not made again. */
const places = new WeakMap<RequestFile, Waiting>();

function placeOf(file: RequestFile, evaluation: Evaluation): Waiting {
  const known = places.get(file);
  if (known?.evaluation === evaluation) return known;
  const ticket = `${file.history.proposal.seq}.${file.dossier.retries.length}`;
  const place = { ticket, since: revisionsOf(file.history.proposals).at(-1)?.first.seq ?? 0, file, evaluation };
  places.set(file, place);
  return place;
}

function readyAmong(files: RequestFile[], authority: Authority): Waiting[] {
  return files
    .filter((file) => file.under(authority).ready)
    .map((file) => placeOf(file, file.under(authority)))
    .sort((a, b) => a.since - b.since);
}

function partClashing(ready: Waiting[]): Pick<Lineup, "waiting" | "clashing"> {
  const [waiting, clashing]: [Lineup["waiting"], Lineup["clashing"]] = [new Map(), []];
  for (const change of ready) {
    const ahead = waiting.get(change.file.dossier.clash?.with ?? "");
    if (ahead) clashing.push({ ...change, ahead });
    else waiting.set(change.ticket, change);
  }
  return { waiting, clashing };
}

/** A landing that needs no run: a fast-forward, an override, or changes that require no check. */
function directLanding({ policy }: Authority, from: Oid, ready: Waiting[], waiting: Waiting[]): Landing | undefined {
  const isOnTip = ({ file }: Waiting): boolean => file.history.proposal.payload.base_commit === from;
  const alone = (change: Waiting): Landing => ({
    how: isOnTip(change) ? "fast-forward" : "queue",
    from,
    changes: [change],
  });
  const urgent = ready.find(
    (change) => change.evaluation.overridden && (policy.landing === "queue" || isOnTip(change)),
  );
  // The remote may refuse one change for what it holds, and that one must not keep the others from their turn.
  const [next] = (policy.landing === "fast-forward" || waiting.length === 1 ? waiting : [])
    .filter(isOnTip)
    .sort((a, b) => a.file.history.refusals - b.file.history.refusals);
  const single = urgent ?? next;
  if (single) return alone(single);
  const isUnchecked =
    policy.landing === "queue" &&
    waiting.length > 0 &&
    waiting.every(({ evaluation }) => evaluation.checks.length === 0);
  return isUnchecked ? { how: "queue", from, changes: waiting } : undefined;
}

async function recentFates({ journal }: Ledger, repository: string): Promise<Line["recent"]> {
  const recent = { landed: 0, putOut: 0 };
  for (const entry of await journal.latest(topic.fates(repository), FATES_REMEMBERED.entries)) {
    if (recent.landed + recent.putOut >= FATES_REMEMBERED.changes) break;
    if (entry.kind === "receipt") recent.landed += entry.payload.changes.length;
    else recent.putOut++;
  }
  return recent;
}

/** Nothing, until the promoter has first seen the target. */
export async function lineupOf(
  ledger: Ledger,
  repository: string,
  authority: Authority,
  files: RequestFile[],
): Promise<Lineup | undefined> {
  const reader = ledger.journal.reading();
  const tip = await knownTip(reader, repository);
  if (tip === undefined) return undefined;
  const ready = readyAmong(files, authority);
  const { waiting, clashing } = partClashing(ready);
  const direct = directLanding(authority, tip, ready, [...waiting.values()]);
  if (direct || waiting.size === 0 || authority.policy.landing !== "queue") {
    return { tip, waiting, clashing, landing: direct };
  }

  const evaluations = new Map([...waiting].map(([ticket, { evaluation }]) => [ticket, evaluation]));
  const runs = await judgeRuns(reader, { repository, authority, tip, ready: evaluations });
  const line: Line = {
    tip,
    parallel: authority.policy.queue.parallel,
    waiting: [...evaluations].map(([id, { checks }]) => ({ id, checks })),
    runs,
    recent: await recentFates(ledger, repository),
  };
  const settlement = settle(line);
  const run = runs.find(({ id }) => id === settlement.land?.id);
  const landing: Landing | undefined = run && {
    how: "queue",
    from: tip,
    run,
    changes: stepsAfter(run, tip).flatMap(({ id }) => waiting.get(id) ?? []),
  };
  return { tip, waiting, clashing, planned: { line, runs, settlement }, landing };
}
