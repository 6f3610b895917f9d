import type { GitObject, ObjectSource, Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import { inMiB, LIMITS } from "../limits.ts";
import { Dialogue } from "./dialogue.ts";
import { type Git, gitFailed } from "./run.ts";

export interface ObjectInfo {
  type: GitObject["type"];
  size: number;
}

export const isOid = (text: string): boolean => /^[0-9a-f]{40}$/.test(text);

/** Reads a mirror's objects through one git, started when needed. Ask for many at once: the reads are pipelined. */
export class Objects implements ObjectSource {
  readonly #git: Git;
  #reader: Dialogue | undefined;

  constructor(git: Git) {
    this.#git = git;
  }

  async read(oid: Oid): Promise<GitObject> {
    const object = await this.#ask("contents", oid, async ({ type, size }, reader) => {
      if (size <= LIMITS.objectBytes) return { type, bytes: (await reader.bytes(size + 1)).subarray(0, size) };
      // Other reads share this git, so the object is heard out and dropped.
      await reader.skip(size + 1);
      return { type, bytes: undefined };
    });
    if (!object) throw new GateError("git_failed", `The mirror has no object ${oid}.`, "Try again.");
    if (object.bytes) return object;
    const message = `The ${object.type} ${oid} is over the limit of ${inMiB(LIMITS.objectBytes)}.`;
    throw new GateError("too_large", message, "Make the commits again without it.");
  }

  info(oid: Oid): Promise<ObjectInfo | undefined> {
    return this.#ask("info", oid, async (info) => info);
  }

  /** A running git still sees packs that were deleted. Reads in flight finish there, and later ones start afresh. */
  forgetPacks(): void {
    this.#reader = undefined;
  }

  close(): void {
    this.#reader?.close();
  }

  async #ask<Answer>(
    command: "contents" | "info",
    oid: Oid,
    hearRest: (info: ObjectInfo, reader: Dialogue) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    // Git would resolve any other name, and take a line break as the start of another command.
    if (!isOid(oid)) throw gitFailed("cat-file", `${JSON.stringify(oid)} is not an object id`);
    if (!this.#reader?.open) this.#reader = new Dialogue(this.#git.start(["cat-file", "--batch-command"]));
    const reader = this.#reader;
    return reader.ask(`${command} ${oid}\n`, LIMITS.localGitSeconds, async () => {
      const header = await reader.line();
      if (header === `${oid} missing`) return undefined;
      const [answered, type, size] = header.split(" ");
      if (answered !== oid || !size) throw gitFailed("cat-file", `it answered "${header}" for ${oid}`);
      return hearRest({ type: type as ObjectInfo["type"], size: Number(size) }, reader);
    });
  }
}
