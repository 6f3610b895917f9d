import type { Sighting } from "../decide/facts.ts";
import { stepsAfter, testedCommit } from "../decide/planner/line.ts";
import type { Mirror } from "../git/mirror.ts";
import { pushTarget } from "../git/push.ts";
import type { Draft, Trouble } from "../journal/entries.ts";
import type { Reading } from "../journal/shelves.ts";
import type { RequestFile } from "../ledger/board.ts";
import { lastMove, unresolvedIntents } from "../ledger/situation.ts";
import type { Policy } from "../policy/schema.ts";
import type { Landing, Lineup } from "../queue/lineup.ts";
import { appendAsLeader, type Promoter } from "./context.ts";
import type { Inspector } from "./inspector.ts";
import { type Intended, intend } from "./intend.ts";
import { prepare } from "./prepare.ts";
import { abandonmentOf, receiptFor } from "./reconcile.ts";
import { newsAfter } from "./survey.ts";
import { troubleWithPush } from "./trouble.ts";

/** Takes one landing from its commits to its receipt. */
export class Lander {
  readonly #promoter: Promoter;
  readonly #repository: string;
  readonly #mirror: Mirror;
  readonly #inspector: Inspector;
  #prepared?: { key: string; policy: Policy; result: ReturnType<typeof prepare> };

  constructor(promoter: Promoter, repository: string, mirror: Mirror, inspector: Inspector) {
    this.#promoter = promoter;
    this.#repository = repository;
    this.#mirror = mirror;
    this.#inspector = inspector;
  }

  /** A reading that is outdated by any intent, receipt or move from now on. */
  async guard(): Promise<Reading> {
    const reading = this.#promoter.journal.reading();
    await Promise.all([lastMove(reading, this.#repository), unresolvedIntents(reading, this.#repository)]);
    return reading;
  }

  /** Starts deriving the commits of the landing that is due, or of a run of the whole line while it is being tested. */
  anticipate(policy: Policy, { landing, planned, waiting, tip }: Lineup): void {
    const run = planned?.runs.findLast(
      (each) => each.outcome === "running" && stepsAfter(each, tip).length === waiting.size,
    );
    const changes = run ? stepsAfter(run, tip).flatMap(({ id }) => waiting.get(id) ?? []) : [];
    const likely: Landing | undefined = landing ?? (run && { how: "queue", from: tip, changes });
    if (likely) this.#prepare(policy, likely);
  }

  async land(
    policy: Policy,
    landing: Landing,
    sightings: ReadonlyMap<RequestFile, Sighting>,
  ): Promise<Trouble | undefined> {
    const [promoter, repository] = [this.#promoter, this.#repository];
    const prepared = await this.#prepare(policy, landing);
    this.#prepared = undefined;
    if (!prepared) return undefined;
    if ("setbacks" in prepared) return this.#note(prepared.setbacks);

    const { steps } = prepared;
    const { run } = landing;
    if (run && testedCommit(run) !== steps.at(-1)?.commit) return this.#setAside(landing);
    const { digest: pack } = await promoter.packs.put(prepared.pack);
    if (!promoter.term.isHeld()) return undefined;
    const intent = await intend(promoter, this.#inspector, { repository, policy, landing, sightings, steps, pack });
    if (intent === "overtaken") return undefined;
    return intent === "untested" ? this.#setAside(landing) : this.#push(policy, intent);
  }

  #setAside({ run }: Landing): Promise<undefined> {
    const repository = this.#repository;
    this.#promoter.log.warn({ repository, run: run?.id }, "a run that passed does not verify, and is set aside");
    return this.#note(run ? [{ kind: "runs_retired", repository, runs: [run.entry.seq] }] : []);
  }

  async #note(drafts: Draft[]): Promise<undefined> {
    await appendAsLeader(this.#promoter, drafts);
  }

  /** Nothing, until every change has been read from the promoter's own mirror. */
  #prepare(policy: Policy, landing: Landing): ReturnType<typeof prepare> | undefined {
    const key = [landing.how, landing.from, ...landing.changes.map(({ ticket }) => ticket)].join(" ");
    if (this.#prepared?.key === key && this.#prepared.policy === policy) return this.#prepared.result;
    const studied = landing.changes.flatMap(({ file }) => this.#inspector.studied(file) ?? []);
    if (studied.length < landing.changes.length) return undefined;
    const prepared = { key, policy, result: prepare(this.#mirror, policy, landing, studied) };
    prepared.result.catch(() => {
      if (this.#prepared === prepared) this.#prepared = undefined;
    });
    this.#prepared = prepared;
    return prepared.result;
  }

  async #push(policy: Policy, intent: Intended): Promise<Trouble | undefined> {
    const [promoter, repository] = [this.#promoter, this.#repository];
    const { target_ref: target, from, to, changes } = intent.payload;
    const landing = new Set(changes.map(({ request_id }) => request_id));
    const move = { target, from, to, right: promoter.term };
    const pushing = pushTarget(this.#mirror, promoter.mirrors.remote(repository, policy), move);
    // What the new tip means for the other requests goes in with the receipt, so that no status falls between the two.
    // It is only a hint, which the next look corrects, so its failure must not cost the receipt.
    const news = promoter.board
      .open(repository, landing)
      .then((files) => newsAfter(this.#inspector, policy, to, files))
      .catch(() => []);
    const [push, receipt] = await Promise.all([
      pushing,
      receiptFor(promoter, intent),
      promoter.witness.keep(promoter.journal).catch(() => {}),
    ]);

    const trouble = troubleWithPush(target, push);
    if (push.outcome === "unknown") return trouble;
    const drafts: Draft[] =
      push.outcome === "moved"
        ? [receipt, ...(await news)]
        : [
            abandonmentOf(intent, trouble?.reason ?? "The target moved first.", true),
            { kind: "trouble", repository, trouble: trouble ?? null },
          ];
    // If the intent has been resolved by another promoter, the next look at the remote settles what is left.
    await promoter.journal.decide(async (reading) =>
      (await unresolvedIntents(reading, repository)).some(({ id }) => id === intent.id) ? drafts : [],
    );
    if (push.outcome === "moved") {
      promoter.log.info({ repository, from, to, requests: [...landing].slice(0, 20), count: landing.size }, "promoted");
    }
    return trouble;
  }
}
