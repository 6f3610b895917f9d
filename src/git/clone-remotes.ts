import { isAbsolute, resolve } from "node:path";
import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { Clone } from "./clone.ts";

export interface Remote {
  name: string;
  url: string;
}

export async function remotesOf(clone: Clone): Promise<Remote[]> {
  return (await clone.lines(["remote", "--verbose"])).flatMap((line) => {
    const [, name, url] = /^(\S+)\t(.+) \((?:fetch|push)\)/.exec(line) ?? [];
    if (!name || !url) return [];
    return { name, url: url.includes(":") || isAbsolute(url) ? url : resolve(clone.root, url) };
  });
}

/** Host and path alone, so that the HTTPS and SSH addresses of one repository compare equal. */
export const placeOf = (url: string): string =>
  url
    .replace(/^(?:[a-z+]+:\/\/)?(?:[^/]*@)?([^/:]*)(?::\d+(?=\/))?[:/]+/i, "$1/")
    .replace(/\/*(\.git)?\/*$/, "")
    .toLowerCase();

async function contact(clone: Clone, remote: string, args: string[]): Promise<string> {
  const { code, stdout, stderr } = await clone.run(args, { mayFail: true, timeoutSeconds: LIMITS.remoteGitSeconds });
  if (code === 0) return stdout.toString();
  const problem = `This clone cannot read its remote ${remote}:\n${stderr.trim()}`;
  throw new GateError("remote_unavailable", problem, `Try again once this works: git fetch ${remote}`);
}

/** Where the refs that match are on the remote now, whatever this clone last heard. */
export async function tipsOn(clone: Clone, remote: string, patterns: string[]): Promise<Map<string, Oid>> {
  const listing = await contact(clone, remote, ["ls-remote", "--refs", "--", remote, ...patterns]);
  return new Map(Array.from(listing.matchAll(/^(\w+)\t(.+)$/gm), ([, oid = "", ref = ""]) => [ref, oid]));
}

/** Brings a ref's commits into the clone, and leaves every ref of the clone where it is. */
export async function fetchObjects(clone: Clone, remote: string, ref: string): Promise<void> {
  const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
  await contact(clone, remote, ["fetch", ...quietly, "--", remote, ref]);
}
