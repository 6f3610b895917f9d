import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { GateError } from "../errors.ts";
import { inMiB, LIMITS } from "../limits.ts";
import type { Allowance } from "./allowance.ts";

export const bodyTooLarge = (limit: number): GateError =>
  new GateError("too_large", `The body is over the limit of ${inMiB(limit)}.`, "Send less.");

export const unreadableBody = (why: string): GateError =>
  new GateError("bad_request", `The body cannot be read: ${why}.`, "Send it again.");

/**
 * A request's body, in memory. Express's own reader hears a body out before it refuses it, so an endless one would
 * get no answer. After a refusal the rest is discarded, and the connection stays open for the caller to read why.
 */
export function readBody(request: IncomingMessage, limit: number, allowance: Allowance): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > limit) return Promise.reject(bodyTooLarge(limit));
  // Git compresses its larger requests.
  const gunzip = request.headers["content-encoding"] === "gzip" ? request.pipe(createGunzip()) : undefined;
  const source: Readable = gunzip ?? request;
  const [chunks, room] = [[] as Buffer[], allowance.roomForBody()];
  let size = 0;

  return new Promise((resolve, reject) => {
    const finish = (): Buffer[] => {
      clearTimeout(timer);
      room.release();
      source.off("data", take);
      request.unpipe().resume();
      gunzip?.destroy();
      return chunks.splice(0);
    };
    const refuse = (error: GateError): void => {
      finish();
      reject(error);
    };
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      const refusal = size > limit ? bodyTooLarge(limit) : room.growTo(size);
      if (refusal) refuse(refusal);
    };
    const giveUp = (): void => refuse(unreadableBody(`it did not arrive in ${LIMITS.bodySeconds} seconds`));
    const timer = setTimeout(giveUp, LIMITS.bodySeconds * 1000);
    source.on("data", take).on("end", () => resolve(Buffer.concat(finish())));
    for (const stream of [request, gunzip]) stream?.on("error", ({ message }) => refuse(unreadableBody(message)));
    if (request.destroyed) refuse(unreadableBody("the caller hung up"));
  });
}
