import { once } from "node:events";
import type { Readable } from "node:stream";

const HEAD_BYTES = 1024 * 1024;
const TAIL_BYTES = 15 * 1024 * 1024;

/** Keeps the start and the end of a stream of any length. */
export class BoundedOutput {
  /** Allocated once, and not backed by memory until written. Past the head, it is a ring. */
  readonly #bytes = Buffer.allocUnsafeSlow(HEAD_BYTES + TAIL_BYTES);
  #next = 0;
  #length = 0;

  get truncated(): boolean {
    return this.#length > this.#bytes.length;
  }

  /** Resolves when the stream closes. */
  readAll(stream: Readable): Promise<unknown> {
    stream.on("data", (chunk: Buffer) => this.#add(chunk)).resume();
    return once(stream, "close");
  }

  #add(chunk: Buffer): void {
    this.#length += chunk.length;
    for (let copied = 0; copied < chunk.length; ) {
      if (this.#next === this.#bytes.length) this.#next = HEAD_BYTES;
      const count = chunk.copy(this.#bytes, this.#next, copied);
      this.#next += count;
      copied += count;
    }
  }

  toBuffer(): Buffer {
    if (!this.truncated) return Buffer.from(this.#bytes.subarray(0, this.#next));
    return Buffer.concat([
      this.#bytes.subarray(0, HEAD_BYTES),
      Buffer.from(`\n[${this.#length - this.#bytes.length} bytes left out]\n`),
      this.#bytes.subarray(this.#next),
      this.#bytes.subarray(HEAD_BYTES, this.#next),
    ]);
  }
}
