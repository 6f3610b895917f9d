import { basename, dirname } from "node:path/posix";
import type { PromiseFsClient } from "isomorphic-git";

/** Made once, since isomorphic-git asks for many files that are not there and a stack trace is slow to take. */
const ABSENT = Object.assign(new Error("no such file"), { code: "ENOENT" });
const absent = (): Promise<never> => Promise.reject(ABSENT);

/** As much of a file system as isomorphic-git needs to index a pack and to read from it. */
export function memoryFs(files: Map<string, Uint8Array>): PromiseFsClient {
  const namesIn = (folder: string) => [...files.keys()].filter((path) => dirname(path) === folder);
  const stat = async (path: string) => ({ isDirectory: () => !files.has(path), isFile: () => files.has(path) });
  return {
    promises: {
      readFile: async (path: string) => files.get(path) ?? absent(),
      writeFile: async (path: string, bytes: Uint8Array) => files.set(path, bytes),
      readdir: async (folder: string) => namesIn(folder).map((path) => basename(path)),
      stat,
      lstat: stat,
      mkdir: absent,
      rmdir: absent,
      unlink: absent,
      readlink: absent,
      symlink: absent,
    },
  };
}
