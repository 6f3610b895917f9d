import { cannotStart, complaintsOf, type GitProcess, gitFailed, stop, unref } from "./run.ts";

const IDLE_SECONDS = 15;

/**
 * A long-lived git that answers questions in the order asked. It keeps Node alive only while it owes an answer, and
 * ends when left idle.
 */
export class Dialogue {
  readonly #child: GitProcess;
  readonly #output: AsyncIterator<Buffer>;
  readonly #ended: Promise<Error>;
  #unread: Buffer = Buffer.alloc(0);
  #turn: Promise<unknown> = Promise.resolve();
  #owed = 0;
  #timer: NodeJS.Timeout | undefined;
  #failure: unknown;

  constructor(child: GitProcess) {
    this.#child = child;
    this.#output = child.stdout[Symbol.asyncIterator]();
    const complaints = complaintsOf(child);
    this.#ended = new Promise((resolve) => {
      child.on("error", (cause) => resolve(cannotStart(cause)));
      child.on("close", () => resolve(this.#error(complaints() || "it ended early")));
    });
    unref(child);
  }

  get open(): boolean {
    return !this.#failure && this.#child.stdin.writable;
  }

  /** `hear` must take the whole answer. If it throws, our place in the output is lost, so the dialogue ends. */
  ask<Answer>(question: string, seconds: number, hear: () => Promise<Answer>): Promise<Answer> {
    const { stdin } = this.#child;
    if (!stdin.writableCorked) {
      stdin.cork(); // Questions asked in one turn of the event loop share one write.
      process.nextTick(() => stdin.uncork());
    }
    stdin.write(question);
    if (this.#owed++ === 0) clearTimeout(this.#timer);
    const answer = this.#turn.then(async () => {
      try {
        if (this.#failure) throw this.#failure;
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.close(this.#error(`no answer in ${seconds} s`)), seconds * 1000);
        return await hear();
      } catch (error) {
        this.close(error);
        throw this.#failure;
      } finally {
        if (--this.#owed === 0) this.#idle();
      }
    });
    this.#turn = answer.catch(() => {});
    return answer;
  }

  async line(): Promise<string> {
    while (!this.#unread.includes("\n")) this.#unread = Buffer.concat([this.#unread, await this.#more()]);
    return this.#take(this.#unread.indexOf("\n") + 1)
      .toString()
      .slice(0, -1);
  }

  async bytes(count: number): Promise<Buffer> {
    if (this.#unread.length >= count) return this.#take(count);
    const whole = Buffer.allocUnsafe(count);
    for (let filled = 0; filled < count; ) {
      if (this.#unread.length === 0) this.#unread = await this.#more();
      filled += this.#take(count - filled).copy(whole, filled);
    }
    return whole;
  }

  async skip(count: number): Promise<void> {
    for (let left = count; left > 0; left -= this.#take(left).length) {
      if (this.#unread.length === 0) this.#unread = await this.#more();
    }
  }

  /** For an answer that makes no sense: lets git end, and rejects with the cause that it gives. */
  async hangUp(): Promise<never> {
    this.#child.stdin.end();
    for (;;) await this.#more();
  }

  close(reason: unknown = this.#error("it was closed")): void {
    this.#failure ??= reason;
    clearTimeout(this.#timer);
    stop(this.#child);
  }

  #take(count: number): Buffer {
    const taken = this.#unread.subarray(0, count);
    this.#unread = this.#unread.subarray(count);
    return taken;
  }

  async #more(): Promise<Buffer> {
    const { done, value } = await this.#output.next();
    if (done) throw await this.#ended;
    return value;
  }

  #idle(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.close(), IDLE_SECONDS * 1000).unref();
  }

  #error(why: string): Error {
    return gitFailed(this.#child.spawnargs[1] ?? "", why);
  }
}
