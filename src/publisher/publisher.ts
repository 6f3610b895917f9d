import { sha256 } from "../digest.ts";
import { ForgeError } from "../forge/error.ts";
import { comment } from "../forge/posts.ts";
import { connect, nextTryAfter, persist, rest, type Station, warn } from "../relay/station.ts";
import type { Listing, Watch } from "../relay/watch.ts";
import { enterClosings } from "./closings.ts";
import { lookOn } from "./onlooker.ts";
import { Outbox } from "./outbox.ts";
import { publishRequest, type Round } from "./request.ts";
import { refusalNote } from "./wording.ts";

type Parts = Pick<Round, "forge" | "requests" | "findings"> & { refusals: Outbox };

/** What happens within one rest is published as one change. */
const REST_MS = 500;
/** However many requests are open, looking them over takes only this share of the API's time. */
const SHARE = 0.1;
const LONGEST_REST_MS = 10_000;

/** The forge turned down one thing, and may well take the next. */
const isParticular = (error: unknown): boolean =>
  error instanceof ForgeError && error.status < 500 && ![401, 429].includes(error.status);

/** Mirrors a repository's requests on its forge. It only reads the journal, so nothing waits for it or follows from it. */
export class Publisher {
  readonly #station: Station;
  readonly #watch: Watch;
  readonly #setbacks = new Map<string, { failures: number; until: number }>();
  #parts?: Parts;
  #seen?: { beats: number; listing?: Listing };

  constructor(station: Station, watch: Watch) {
    this.#station = station;
    this.#watch = watch;
  }

  run(): Promise<void> {
    return persist(this.#station, "publish", async () => {
      const start = performance.eventLoopUtilization();
      const [beats, { listing }] = [this.#station.ledger.journal.pulse.count, this.#watch];
      const isDue = [...this.#setbacks.values()].some(({ until }) => until <= Date.now());
      if (isDue || this.#seen?.beats !== beats || this.#seen.listing !== listing) await this.#round(listing);
      this.#seen = { beats, listing };
      const { active } = performance.eventLoopUtilization(start);
      await rest(this.#station, Math.min(Math.max(REST_MS, active / SHARE), LONGEST_REST_MS));
    });
  }

  async #open(): Promise<Parts> {
    const station = this.#station;
    return {
      forge: await connect(station, "publish"),
      requests: await Outbox.open(station, "requests"),
      findings: await Outbox.open(station, "findings"),
      refusals: await Outbox.open(station, "refusals"),
    };
  }

  async #round(listing: Listing | undefined): Promise<void> {
    const station = this.#station;
    const { ledger, repository } = station;
    this.#parts ??= await this.#open();
    const { requests } = this.#parts;
    const open = await ledger.board.open(repository);
    await enterClosings(station, requests);
    const round = { ...this.#parts, station, listing, vantage: await lookOn(ledger, repository) };

    // Closed ones first: a commit that was withdrawn and proposed again must end with the newer sign.
    const closed = [...requests.sheets].filter(([, sheet]) => sheet.closed).map(([id]) => id);
    for (const request_id of new Set([...closed, ...open.map(({ id }) => id)])) {
      await this.#attempt(`request ${request_id}`, async () => {
        // A round can be slow, so each request is taken as it stands when its turn comes.
        const file = await ledger.board.find({ repository, request_id });
        const isOver = !file || (await publishRequest(round, file));
        // Until its closing has been entered the sheet must stay, or all would be posted again then.
        if (isOver && requests.sheet(request_id).closed) await requests.remove(request_id);
      });
    }
    if (listing) await this.#showRefusals(this.#parts, listing);
    for (const [subject, { until }] of this.#setbacks)
      if (until < Date.now() - LONGEST_REST_MS) this.#setbacks.delete(subject);
  }

  /** These sheets are kept for good, since a pull request that is not listed now can be reopened or have been missed. */
  async #showRefusals({ forge, refusals }: Parts, listing: Listing): Promise<void> {
    for (const [number, refusal] of listing.refusals) {
      await this.#attempt(`pull request ${number}`, () =>
        refusals.once(String(number), sha256(refusal.reason), comment(forge, number, refusalNote(refusal))),
      );
    }
  }

  /** A subject that fails backs off by itself, so that it cannot starve the rest. An outage ends the round too. */
  async #attempt(subject: string, work: () => Promise<void>): Promise<void> {
    const { failures = 0, until = 0 } = this.#setbacks.get(subject) ?? {};
    if (Date.now() < until) return;
    try {
      await work();
      this.#setbacks.delete(subject);
    } catch (error) {
      this.#setbacks.set(subject, { failures: failures + 1, until: nextTryAfter(error, failures + 1) });
      if (!isParticular(error)) throw error;
      warn(this.#station, `cannot publish ${subject}`, error);
    }
  }
}
