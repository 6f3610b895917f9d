import { createHash, randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, unlink } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { GateError, messageOf } from "../errors.ts";
import type { Content } from "../journal/blobs.ts";
import { bodyTooLarge, unreadableBody } from "./body.ts";

function failDisk(cause: unknown): never {
  const remedy = "Send it again. If it keeps failing, an operator checks the gate's disk.";
  throw new GateError("storage_unavailable", `The gate cannot keep the upload: ${messageOf(cause)}`, remedy);
}

/** With no name, it is gone when it is closed or its process dies. */
async function namelessFile(dir: string): Promise<FileHandle> {
  const path = join(dir, `upload-${randomUUID()}`);
  await mkdir(dir, { recursive: true });
  const file = await open(path, "wx+", 0o600);
  await unlink(path);
  return file;
}

async function fill(file: FileHandle, request: IncomingMessage, limit: number): Promise<Content> {
  const hash = createHash("sha256");
  let size = 0;
  // The connection outlives a refusal, so that the caller can read it.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > limit) throw bodyTooLarge(limit);
    hash.update(chunk);
    await file.appendFile(chunk).catch(failDisk);
  }
  const slice = async (start: number, end: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(end - start), 0, end - start, start)).buffer;
  return { digest: hash.digest("hex"), size, slice };
}

/** Lends `use` a request's body, which waits in a file in `dir` and not in memory. */
export async function withSpooled<T>(
  request: IncomingMessage,
  { dir, limit }: { dir: string; limit: number },
  use: (content: Content) => Promise<T>,
): Promise<T> {
  if (Number(request.headers["content-length"]) > limit) throw bodyTooLarge(limit);
  const file = await namelessFile(dir).catch(failDisk);
  try {
    return await use(await fill(file, request, limit));
  } catch (error) {
    if (error !== request.errored) throw error;
    throw unreadableBody(messageOf(error));
  } finally {
    request.resume();
    await file.close();
  }
}
