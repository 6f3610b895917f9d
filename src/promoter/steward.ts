import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Mirror } from "../git/mirror.ts";
import type { Draft, Trouble } from "../journal/entries.ts";
import { type Situation, troubleOf, unresolvedIntents } from "../ledger/situation.ts";
import { type Lineup, lineupOf } from "../queue/lineup.ts";
import { runEntries } from "../queue/runs.ts";
import { ejectionsOf, retirementsOf } from "../queue/upkeep.ts";
import { Attention } from "./attention.ts";
import { backOff, type Failing } from "./back-off.ts";
import { appendAsLeader, type Promoter } from "./context.ts";
import { Inspector } from "./inspector.ts";
import { Lander } from "./lander.ts";
import { reconcile } from "./reconcile.ts";
import { newsOf, survey } from "./survey.ts";
import { troubleFrom } from "./trouble.ts";

/** While records pour in that make nothing ready, the promoter takes them in gulps, and leaves the processor to intake. */
const FLOOD = { requests: 8, restMs: 200 };

/**
 * Looks after one repository's target. Each pass starts from the journal and the remote as they are then,
 * so a pass that is cut short anywhere is made good by the next.
 */
export class Steward {
  readonly #promoter: Promoter;
  readonly #repository: string;
  readonly #inspector: Inspector;
  readonly #lander: Lander;
  readonly #attention = new Attention();
  #last?: Situation;
  #pollAt = 0;
  #failing?: Failing;

  constructor(promoter: Promoter, repository: string, mirror: Mirror) {
    this.#promoter = promoter;
    this.#repository = repository;
    this.#inspector = new Inspector(promoter, mirror);
    this.#lander = new Lander(promoter, repository, mirror, this.#inspector);
  }

  /** When the next pass is due even if nothing arrives. */
  get dueAt(): number {
    return this.#failing?.retryAt ?? this.#pollAt;
  }

  async pass(): Promise<void> {
    const { configs, situations, journal, log } = this.#promoter;
    const situation = await situations.of(journal.reading(), await configs.current(), this.#repository);
    if (!situation || situation.invalid) {
      this.#failing = undefined;
      this.#pollAt = this.#nextPoll();
      return;
    }
    if (situation.authority !== this.#last?.authority) [this.#pollAt, this.#failing] = [0, undefined];
    else if (this.#failing && Date.now() < this.#failing.retryAt) return;

    const trouble = await this.#tend(situation).catch((error) => {
      const found = troubleFrom(error);
      const isOwn = found.code === "storage_unavailable" || found.code === "internal_error";
      if (isOwn) log.error({ repository: this.#repository, err: error }, "the promoter failed");
      return found;
    });
    this.#last = situation;
    this.#failing = trouble && backOff(this.#failing, trouble, Date.now());
    await this.#report(trouble);
  }

  #nextPoll(): number {
    return Date.now() + this.#promoter.home.settings.poll_seconds * 1000;
  }

  async #report(trouble: Trouble | undefined): Promise<void> {
    const [{ journal, log, term }, repository] = [this.#promoter, this.#repository];
    if (!term.isHeld() || isDeepStrictEqual(trouble, await troubleOf(journal.reading(), repository))) return;
    if (trouble) log.warn({ repository, ...trouble }, "cannot land");
    await appendAsLeader(this.#promoter, [{ kind: "trouble", repository, trouble: trouble ?? null }]);
  }

  async #tend(situation: Situation): Promise<Trouble | undefined> {
    const [promoter, repository, { authority }] = [this.#promoter, this.#repository, situation];
    const { journal, board, mirrors, witness } = promoter;
    const files = await board.open(repository);
    const isUnresolved = (await unresolvedIntents(journal.reading(), repository)).length > 0;
    const isHeld = isUnresolved || situation.holds.length > 0;
    const lineup = isHeld ? undefined : await lineupOf(promoter, repository, authority, files);
    if (lineup && (await this.#keepQueue(lineup))) return undefined;

    const landing = lineup?.landing;
    const adopting = this.#last?.freezer?.kind === "move" && !situation.freezer;
    const isPoll = isUnresolved || adopting || this.#failing !== undefined || Date.now() >= this.#pollAt;
    const members = new Set(landing?.changes.map(({ file }) => file));
    const { fresh, unremarkable } = this.#attention.triage(files, authority);
    const due = files.filter((file) => isPoll || members.has(file) || fresh.has(file));
    if (lineup) this.#lander.anticipate(authority.policy, lineup);
    if (!isPoll && due.length === 0) {
      if (unremarkable >= FLOOD.requests) await sleep(FLOOD.restMs);
      return undefined;
    }
    const rollback = await witness.check(journal);
    if (rollback) return rollback;

    // The guard is taken before the fetch: had another promoter landed meanwhile, this tip would look like a rewind.
    const reading = await this.#lander.guard();
    const fetched = await mirrors.fetch(
      repository,
      authority.policy,
      due.map(({ dossier }) => dossier.proposal.payload),
    );
    const moves = await reconcile(promoter, reading, {
      repository,
      policy: authority.policy,
      tip: fetched.tip,
      adopting,
    });
    if (moves.length > 0) {
      this.#pollAt = 0;
      await appendAsLeader(promoter, moves, [reading]);
      // An intent that is given up is tried again, so its trouble and its back-off are not over.
      return moves.every(({ kind }) => kind === "abandonment") ? this.#failing?.trouble : undefined;
    }

    const sightings = await survey(promoter, this.#inspector, { authority, fetched, files: due, landing: members });
    await appendAsLeader(promoter, newsOf(sightings));
    this.#attention.remember(due, files, authority);
    this.#inspector.keepOnly(files);
    if (isPoll) this.#pollAt = this.#nextPoll();
    if (!landing || landing.from !== fetched.tip) return undefined;
    return this.#lander.land(authority.policy, landing, sightings);
  }

  /** Returns whether the line has changed. */
  async #keepQueue(lineup: Lineup): Promise<boolean> {
    const { journal } = this.#promoter;
    const runs = await runEntries(journal.reading(), this.#repository);
    const drafts: Draft[] = [...ejectionsOf(lineup), ...retirementsOf(this.#repository, runs, lineup)];
    return (await appendAsLeader(this.#promoter, drafts)) === "appended";
  }
}
