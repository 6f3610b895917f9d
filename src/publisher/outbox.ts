import { randomUUID } from "node:crypto";
import { hasStatus } from "../forge/error.ts";
import { Notebook } from "../forge/notebook.ts";
import type { Post } from "../forge/posts.ts";
import type { Sign } from "../forge/signs.ts";
import { type Station, warn } from "../relay/station.ts";

/** A post that may have been made, or `true` for one that is done with. */
type Attempt = { mark: string; since: string } | true;

/** What has been sent about one subject, and what is still owed. */
export interface Sheet {
  posts?: Record<string, Attempt>;
  sign?: Sign;
  /** What the sign shows. Absent while that is in doubt. */
  stage?: string;
  /** The pull request, which is no longer listed once it has closed. */
  pull?: number;
  /** The request has closed, and the sheet stays until the forge has been told. */
  closed?: true;
}

/** Allows for the forge's clock being behind ours. */
const SKEW_MS = 3_600_000;

/** What the forge refuses like this, it will refuse again. */
const isHopeless = (error: unknown): boolean => hasStatus(error, 404, 410, 422);

export class Outbox {
  readonly #station: Station;
  readonly #notebook: Notebook<Sheet>;

  static async open(station: Station, subjects: "requests" | "refusals" | "findings"): Promise<Outbox> {
    const { ledger, repository } = station;
    return new Outbox(station, await Notebook.open(ledger.database.knex, `outbox ${subjects} ${repository}`));
  }

  private constructor(station: Station, notebook: Notebook<Sheet>) {
    this.#station = station;
    this.#notebook = notebook;
  }

  get sheets(): ReadonlyMap<string, Sheet> {
    return this.#notebook.notes;
  }

  sheet(subject: string): Sheet {
    return this.sheets.get(subject) ?? {};
  }

  /** A leader whose term has ended writes nothing, since the next may have read the sheet already. */
  async amend(subject: string, changes: Sheet): Promise<void> {
    this.#station.signal.throwIfAborted();
    await this.#notebook.set(subject, { ...this.sheet(subject), ...changes });
  }

  remove(subject: string): Promise<void> {
    return this.#notebook.delete(subject);
  }

  isDone(subject: string, name: string): boolean {
    return this.sheet(subject).posts?.[name] === true;
  }

  markDone(subject: string, name: string): Promise<void> {
    return this.#note(subject, name, true);
  }

  /**
   * The forge and the database share no transaction, so the attempt is noted first. After a crash or a lost reply, the
   * forge is searched for its mark. The mark is random, so nobody can suppress a post by imitating it beforehand.
   */
  async once(subject: string, name: string, post: Post): Promise<void> {
    const earlier = this.sheet(subject).posts?.[name];
    if (earlier === true) return;
    const attempt = earlier ?? { mark: randomUUID(), since: new Date(Date.now() - SKEW_MS).toISOString() };
    if (!earlier) await this.#note(subject, name, attempt);
    try {
      if (!earlier || !(await post.exists(attempt.mark, attempt.since))) await post.send(attempt.mark);
    } catch (error) {
      if (!isHopeless(error)) throw error;
      warn(this.#station, `gave up a post for ${subject}`, error);
    }
    await this.markDone(subject, name);
  }

  #note(subject: string, name: string, attempt: Attempt): Promise<void> {
    return this.amend(subject, { posts: { ...this.sheet(subject).posts, [name]: attempt } });
  }
}
