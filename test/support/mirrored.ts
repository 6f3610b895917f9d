import { join } from "node:path";
import { onTestFinished } from "vitest";
import { fetchRefs } from "../../src/git/fetch.ts";
import { openMirror } from "../../src/git/mirror.ts";
import { pushTarget } from "../../src/git/push.ts";
import { LIMITS } from "../../src/limits.ts";
import { serveGit } from "./git-server.ts";
import { MAIN, Repo } from "./repo.ts";
import { scratch } from "./scratch.ts";

/** A remote with one commit and an empty mirror of it. `over` is "path", "http" or "old http". */
export async function mirrored(over, serverOptions = {}) {
  const dir = scratch();
  const repo = new Repo(join(dir, "remote.git"));
  const base = repo.commit(MAIN, [], { "a.txt": "a\n" });
  const version = over === "old http" ? 0 : 2;
  const server = over === "path" ? undefined : await serveGit(repo.dir, { version, ...serverOptions });
  const mirror = await openMirror(join(dir, "the: mirror.git"));
  onTestFinished(() => mirror.close());
  const remote = { url: server?.url ?? repo.dir, credential: async () => ({ kind: "none" }) };
  const fetch = (...sources) => fetchRefs(mirror, remote, { target: MAIN, sources });
  const push = (to, from = base) => pushTarget(mirror, remote, { target: MAIN, from, to });
  const branch = (name, parent = base, files = { [name]: name }) => {
    const ref = `refs/heads/${name}`;
    return { ref, expected: repo.commit(ref, [parent], files) };
  };
  /** A new commit on the base, which the mirror holds. */
  const candidate = async (name = "change") => {
    const source = branch(name);
    await fetch(source);
    return source.expected;
  };
  const useToken = (token) => {
    remote.credential = async () => ({ kind: "token", username: "gate", token });
  };
  return { dir, repo, base, server, mirror, remote, fetch, push, branch, candidate, useToken };
}

/** Lowers limits until the test ends. */
export function lowerLimits(lowered) {
  const usual = { ...LIMITS };
  Object.assign(LIMITS, lowered);
  onTestFinished(() => void Object.assign(LIMITS, usual));
}
