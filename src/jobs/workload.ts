import { needsPerson } from "../decide/evaluate.ts";
import type { Need } from "../decide/evidence.ts";
import { checksWanted } from "../decide/offers.ts";
import { isWanted } from "../decide/planner/plan.ts";
import type { Config } from "../home/home.ts";
import type { Reading } from "../journal/shelves.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { inFlight, type Situation } from "../ledger/situation.ts";
import { type Lineup, lineupOf } from "../queue/lineup.ts";
import { type JudgedRun, runEntries } from "../queue/runs.ts";

export type CheckWanted = Need & { check: string };

/** All the work that one repository has to offer, at one moment. */
export interface Workload {
  situation: Situation;
  files: RequestFile[];
  lineup?: Lineup;
  /** The queue's runs that can still tell something. */
  running: JudgedRun[];
  /** The queue may start another run. */
  isQueueOpen: boolean;
  /** For candidates, each with the place of its proposal in the journal. */
  checks: (CheckWanted & { seq: number })[];
  /** So many changes wait for people that no review is to start. */
  isBacklogged: boolean;
  reading: Reading;
}

async function gather(
  ledger: Ledger,
  reading: Reading,
  config: Config,
  repository: string,
): Promise<Workload | undefined> {
  const situation = await ledger.situations.of(reading, config, repository);
  if (!situation) return undefined;
  const { authority, holds } = situation;
  const [landing] = await Promise.all([inFlight(reading, repository), runEntries(reading, repository)]);
  const files = await ledger.board.open(repository, landing);
  const lineup =
    authority.policy.landing === "queue" ? await lineupOf(ledger, repository, authority, files) : undefined;
  const { planned } = lineup ?? {};
  const cap = authority.policy.limits.waiting_for_people;
  return {
    situation,
    files,
    lineup,
    running: planned?.runs.filter((run) => run.outcome === "running" && isWanted(planned.line, run)) ?? [],
    isQueueOpen: holds.length === 0 && landing.size === 0,
    checks: files.flatMap((file) =>
      checksWanted(file.under(authority)).map((need) => ({ ...need, seq: file.history.proposal.seq })),
    ),
    isBacklogged:
      cap !== undefined && files.filter((file) => needsPerson(file.under(authority).conditions)).length >= cap,
    reading,
  };
}

interface Look {
  config: Config;
  reading: Reading;
  workload: Promise<Workload | undefined>;
}

/** Workers that wait together share one look at each repository. */
export class Workloads {
  readonly #ledger: Ledger;
  #beat = -1;
  #looks = new Map<string, Look>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  of(config: Config, repository: string): Promise<Workload | undefined> {
    const { journal } = this.#ledger;
    if (journal.pulse.count !== this.#beat) [this.#beat, this.#looks] = [journal.pulse.count, new Map()];
    const looks = this.#looks;
    const last = looks.get(repository);
    // A reading also lapses with no beat, when it has lain idle. No run could be journaled under its guard.
    if (last?.config === config && last.reading.isCurrent()) return last.workload;
    const reading = journal.reading();
    const workload = gather(this.#ledger, reading, config, repository);
    looks.set(repository, { config, reading, workload });
    workload.catch(() => looks.delete(repository));
    return workload;
  }
}
