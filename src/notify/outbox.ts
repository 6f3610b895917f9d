import { messageOf } from "../errors.ts";
import { Memos } from "../journal/memos.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Serial } from "../turns.ts";
import type { Notice } from "./notices.ts";
import { send } from "./send.ts";

/** After this a notice is stale: it is neither taken nor tried again. */
const LIFETIME_MS = 24 * 3_600_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 600_000;

interface Letter {
  notice: Notice;
  /** The channels that have not taken it. With none left, it stays only so that it is not sent again. */
  owed: string[];
}

const isStale = ({ timestamp }: Notice): boolean => Date.now() - Date.parse(timestamp) > LIFETIME_MS;

/** What has been said, and what is still to be. It is good for one term of leadership: another leader may add to it. */
export class Outbox {
  readonly #ledger: Ledger;
  readonly #memos: Memos<Letter>;
  readonly #letters: Map<string, Letter>;
  readonly #writes = new Serial();
  readonly #failing = new Map<string, { pause: number; until: number }>();

  static async open(ledger: Ledger): Promise<Outbox> {
    const memos = new Memos<Letter>(ledger.database.knex, "notices");
    return new Outbox(ledger, memos, await memos.all());
  }

  private constructor(ledger: Ledger, memos: Memos<Letter>, letters: Map<string, Letter>) {
    this.#ledger = ledger;
    this.#memos = memos;
    this.#letters = letters;
  }

  has(id: string): boolean {
    return this.#letters.has(id);
  }

  /** Durable when this returns. A notice that it has had before changes nothing. */
  async add(notice: Notice): Promise<void> {
    if (!this.has(notice.id) && !isStale(notice))
      await this.#keep({ notice, owed: Object.keys(this.#ledger.home.settings.notify) });
  }

  /** Forgets the notices that are stale, except those whose occasion could still be met again. */
  async prune(live: ReadonlySet<string>): Promise<void> {
    for (const [id, { notice, owed }] of this.#letters) {
      if (!isStale(notice) || live.has(id)) continue;
      if (owed.length > 0) this.#ledger.log.error({ channels: owed, id, type: notice.type }, "never delivered");
      await this.#memos.delete(id);
      this.#letters.delete(id);
    }
  }

  /** Sends what one channel is owed, until it fails or `mayGoOn` says no. */
  async deliver(name: string, mayGoOn: () => boolean): Promise<void> {
    const { home, log } = this.#ledger;
    const [channel, failing] = [home.settings.notify[name], this.#failing.get(name)];
    if (!channel || (failing && Date.now() < failing.until)) return;
    const due = [...this.#letters.values()].filter(({ notice, owed }) => owed.includes(name) && !isStale(notice));
    for (const letter of due) {
      const { id } = letter.notice;
      if (!mayGoOn()) return;
      try {
        await send(home.dir, channel, letter.notice);
      } catch (error) {
        const pause = Math.min((this.#failing.get(name)?.pause ?? FIRST_PAUSE_MS / 2) * 2, LONGEST_PAUSE_MS);
        this.#failing.set(name, { pause, until: Date.now() + pause });
        log.warn({ channel: name, id, error: messageOf(error), retry_ms: pause }, "cannot notify");
        // To the back of the line, so that a notice which the receiver will never take does not hold up the rest.
        this.#letters.delete(id);
        this.#letters.set(id, letter);
        return;
      }
      this.#failing.delete(name);
      // A crash before this write repeats the notice, under the same id.
      letter.owed = letter.owed.filter((each) => each !== name);
      await this.#keep(letter);
    }
  }

  /** In turn, so that of two channels that finish together the later word is the one that is kept. */
  #keep(letter: Letter): Promise<void> {
    return this.#writes.run(async () => {
      await this.#memos.set(letter.notice.id, letter);
      this.#letters.set(letter.notice.id, letter);
    });
  }
}
