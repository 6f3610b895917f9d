import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Knex } from "knex";

/**
 * The leader counts up in a row, and may act for HOLD_MS from before each count. A follower takes over once it has
 * watched the row stand still for longer than that. Each measures by its own clock, so no two clocks need agree.
 */
const RENEW_MS = 1000;
const HOLD_MS = 5000;
const TAKEOVER_MS = 7000;
const WATCH_MS = 200;

interface Seat {
  slot: string | null;
  holder: string | null;
  beat: number;
}

/** The steady clock stands still while a machine sleeps, and the wall clock can be set back, so both are asked. */
function stopwatch(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

/** One unbroken spell of leading. Once it has lapsed it never holds again, since another may have acted meanwhile. */
export class Term {
  readonly #ending = new AbortController();
  readonly signal: AbortSignal = this.#ending.signal;
  #age = (): number => 0;
  #timer?: NodeJS.Timeout;

  constructor() {
    setMaxListeners(0, this.signal);
  }

  isHeld(): boolean {
    if (this.#age() >= HOLD_MS) this.end();
    return !this.signal.aborted;
  }

  /** As a guard, it keeps a leader that has paused from writing what it had decided before. */
  isCurrent(): boolean {
    return this.isHeld();
  }

  extend(age: () => number): void {
    this.#age = age;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), Math.max(1, HOLD_MS - age())).unref();
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#ending.abort(new Error("this process no longer leads"));
  }
}

interface Candidacy {
  side: string;
  /** Names something that only one living process can hold. Whoever led from it before has died. */
  slot: string;
  onGain(): void;
}

/** Makes one of a side's processes the one that acts. */
export class Leadership {
  readonly #db: Knex;
  readonly #candidacy: Candidacy;
  readonly #holder = randomUUID();
  readonly #closing = new AbortController();
  #standing?: Promise<void>;
  #watched?: { seat: Seat; since: number };
  #term?: Term;

  /** A process that has no rival leads by the time this returns. */
  static async stand(db: Knex, candidacy: Candidacy): Promise<Leadership> {
    const leadership = new Leadership(db, candidacy);
    await leadership.#look();
    leadership.#standing = leadership.#keepLooking();
    return leadership;
  }

  private constructor(db: Knex, candidacy: Candidacy) {
    this.#db = db;
    this.#candidacy = candidacy;
  }

  /** The answer holds for this turn of the event loop: ask again after each `await`. */
  isHeld(): boolean {
    return this.term !== undefined;
  }

  get term(): Term | undefined {
    return this.#term?.isHeld() ? this.#term : undefined;
  }

  /** Hands over at once. If the database is away, the next leader waits the term out. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#standing;
    this.#term?.end();
    await this.#row()
      .where({ holder: this.#holder })
      .update({ slot: null, holder: null })
      .catch(() => {});
  }

  #row(): Knex.QueryBuilder {
    return this.#db("leaders").where({ side: this.#candidacy.side });
  }

  async #keepLooking(): Promise<void> {
    const { signal } = this.#closing;
    while (await sleep(this.isHeld() ? RENEW_MS : WATCH_MS, true, { signal, ref: false }).catch(() => false)) {
      await this.#look();
    }
  }

  /** While the database is away the term runs out by itself, and no one leads. */
  #look(): Promise<void> {
    return this.#claim().catch(() => {});
  }

  async #claim(): Promise<void> {
    const { slot, onGain } = this.#candidacy;
    const seat: Seat = await this.#row().first("slot", "holder", "beat");
    if (seat.holder !== this.#holder) {
      this.#term?.end();
      const isStarting = !this.#watched && !this.#term;
      const isFree = seat.holder === null || (isStarting && seat.slot === slot) || this.#stillFor(seat) >= TAKEOVER_MS;
      if (!isFree) return;
    }
    const age = stopwatch();
    const won = await this.#row()
      .where({ holder: seat.holder, beat: seat.beat })
      .update({ slot, holder: this.#holder, beat: (seat.beat + 1) % 2 ** 30 });
    if (!won) return this.#term?.end();
    const running = this.term;
    this.#term = running ?? new Term();
    this.#term.extend(age);
    if (!running) onGain();
  }

  #stillFor(seat: Seat): number {
    if (this.#watched?.seat.holder !== seat.holder || this.#watched.seat.beat !== seat.beat) {
      this.#watched = { seat, since: performance.now() };
    }
    return performance.now() - this.#watched.since;
  }
}

/** Returns a question: has any process led since this call? One that was killed still has its name in the row. */
export async function watchLeaders(db: Knex): Promise<() => Promise<boolean>> {
  const seats = (): Promise<Seat[]> => db("leaders").orderBy("side");
  const before = await seats();
  const patience = sleep(before.some(({ holder }) => holder) ? 3 * RENEW_MS : 0);
  return async () => {
    await patience;
    return !isDeepStrictEqual(await seats(), before);
  };
}
