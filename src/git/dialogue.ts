import { cannotStart, complaintsOf, type GitProcess, gitFailed, stop, unref } from "./run.ts";

/** A long-lived git that answers questions in the order asked. It keeps Node alive only while it owes an answer. */
export class Dialogue {
  readonly #child: GitProcess;
  readonly #output: AsyncIterator<Buffer>;
  readonly #ended: Promise<Error>;
  readonly #limits: { answerSeconds: number; idleSeconds: number };
  #unread: Buffer = Buffer.alloc(0);
  #turn: Promise<unknown> = Promise.resolve();
  #owed = 0;
  #timer: NodeJS.Timeout | undefined;
  #failure: unknown;

  constructor(child: GitProcess, limits: { answerSeconds: number; idleSeconds: number }) {
    this.#child = child;
    this.#limits = limits;
    this.#output = child.stdout[Symbol.asyncIterator]();
    const complaints = complaintsOf(child);
    this.#ended = new Promise((resolve) => {
      child.on("error", (cause) => resolve(cannotStart(cause)));
      child.on("close", () => resolve(this.#error(complaints() || "it ended early")));
    });
    unref(child);
  }

  get open(): boolean {
    return !this.#failure && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** `hear` must take the whole answer. If it throws, our place in the output is lost, so the dialogue ends. */
  ask<Answer>(question: string, hear: () => Promise<Answer>): Promise<Answer> {
    const { stdin } = this.#child;
    if (!stdin.writableCorked) {
      stdin.cork(); // Questions asked in one turn of the event loop share one write.
      process.nextTick(() => stdin.uncork());
    }
    stdin.write(question);
    if (this.#owed++ === 0) this.#restartClock();
    const answer = this.#turn.then(async () => {
      try {
        if (this.#failure) throw this.#failure;
        return await hear();
      } catch (error) {
        this.close(error);
        throw this.#failure;
      } finally {
        if (--this.#owed === 0) this.#restartClock();
        else this.#timer?.refresh();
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

  #restartClock(): void {
    clearTimeout(this.#timer);
    if (this.#failure) return;
    const { answerSeconds, idleSeconds } = this.#limits;
    this.#timer = this.#owed
      ? setTimeout(() => this.close(this.#error(`no answer in ${answerSeconds} s`)), answerSeconds * 1000)
      : setTimeout(() => this.close(), idleSeconds * 1000).unref();
  }

  #error(why: string): Error {
    return gitFailed(this.#child.spawnargs[1] ?? "", why);
  }
}
