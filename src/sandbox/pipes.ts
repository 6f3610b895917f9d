import { execFile } from "node:child_process";
import { constants, openSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { withScratch } from "./scratch.ts";

export interface Pipes {
  /** The child's input, output and error. Close them once it has started. */
  theirs: [number, number, number];
  stdout: Socket;
  stderr: Socket;
}

/** Node's own "pipes" are sockets, and with those a script fails on Linux as soon as it writes to /dev/stderr. */
export function openPipes(stdin: string | Uint8Array): Promise<Pipes> {
  return withScratch(async (dir) => {
    const [input, output, error] = [join(dir, "in"), join(dir, "out"), join(dir, "err")];
    await Promise.all([writeFile(input, stdin), promisify(execFile)("mkfifo", [output, error])]);
    const reader = (path: string): Socket =>
      new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false }).pause();
    // Readers first: opening a pipe to write waits for one.
    const [stdout, stderr] = [reader(output), reader(error)];
    return { stdout, stderr, theirs: [openSync(input, "r"), openSync(output, "w"), openSync(error, "w")] };
  });
}
