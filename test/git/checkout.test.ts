import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { KeptClones } from "../../src/git/checkout.ts";
import { GIT_ENV, MAIN, Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";

/** A repository served as the gate serves it, and a worker's clones of it. */
async function served(token = "good") {
  const repo = new Repo(scratch());
  const calls = [];
  const server = createServer((request, response) => {
    calls.push(request.url);
    if (request.headers.authorization !== "Bearer good") return response.writeHead(401).end();
    const advertises = request.method === "GET";
    const args = ["upload-pack", "--stateless-rpc", ...(advertises ? ["--advertise-refs"] : []), repo.dir];
    const git = spawn("git", args, { env: { ...GIT_ENV, GIT_PROTOCOL: "version=2" } });
    response.setHeader("Content-Type", `application/x-git-upload-pack-${advertises ? "advertisement" : "result"}`);
    request.pipe(git.stdin).on("error", () => {});
    git.stdout.pipe(response);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const kept = scratch();
  const clones = new KeptClones(kept, {
    url: new URL(`http://127.0.0.1:${server.address().port}`),
    token: async () => token,
  });
  const checkout = async (commit) => {
    const dir = join(scratch(), "checkout");
    await clones.checkout({ repository: "shop", commit }, dir);
    return dir;
  };
  return { repo, calls, kept, checkout };
}

const git = (cwd, ...args) => execFileSync("git", args, { cwd, env: GIT_ENV, encoding: "utf8" }).trim();
const filesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path).isFile());

test("a checkout is a clean clone at the commit, with its exact bytes whatever its attributes say", async () => {
  const { repo, checkout } = await served();
  const commit = repo.commit(MAIN, [repo.commit(MAIN, [], { old: "old\n" })], {
    ".gitattributes": "*.txt text eol=crlf ident filter=lfs working-tree-encoding=UTF-16 export-ignore\n",
    "é.txt": "$Id$\n",
    run: { mode: "100755", content: "true\n" },
    link: { mode: "120000", content: "run" },
  });
  repo.commit(MAIN, [commit], { later: "later\n" });
  const dir = await checkout(commit);

  expect(readFileSync(join(dir, "é.txt"), "utf8")).toBe("$Id$\n");
  expect([readlinkSync(join(dir, "link")), statSync(join(dir, "run")).mode & 0o100]).toEqual(["run", 0o100]);
  expect(existsSync(join(dir, "later"))).toBe(false);
  expect([git(dir, "log", "--format=%H"), git(dir, "status", "--porcelain")]).toEqual([commit, ""]);
});

test("a checkout shares no file with the kept clone, and neither holds the token", async () => {
  const { repo, kept, checkout } = await served();
  const dir = await checkout(repo.commit(MAIN, [], { a: "a\n" }));
  for (const path of [...filesIn(dir), ...filesIn(kept)]) {
    expect(statSync(path).nlink).toBe(1);
    expect(readFileSync(path, "latin1")).not.toMatch(new RegExp(`Bearer|${kept}`));
  }
});

test("a commit that the clone holds is not fetched again, and one that it holds in part is", async () => {
  const { repo, calls, kept, checkout } = await served();
  const first = repo.commit(MAIN, [], { a: "a\n" });
  const second = repo.commit(MAIN, [first], { b: "b\n" });
  await Promise.all([checkout(second), checkout(first), checkout(second)]);
  expect(calls.filter((url) => url.startsWith("/git/shop.git/info/refs"))).toHaveLength(1);

  const third = repo.commit(MAIN, [second], { c: "c\n" });
  const input = `${repo.git(["cat-file", "commit", third])}`;
  expect(new Repo(join(kept, "shop.git")).git(["hash-object", "-w", "-t", "commit", "--stdin"], input)).toBe(third);
  expect(existsSync(join(await checkout(third), "c"))).toBe(true);
});

test("a tree that would write into .git is refused", async () => {
  const { repo, checkout } = await served();
  const blob = repo.git(["hash-object", "-w", "--stdin"], "x");
  const inner = repo.git(["mktree"], `100644 blob ${blob}\tconfig\n`);
  const commit = repo.git(["commit-tree", "-m", "x", repo.git(["mktree"], `040000 tree ${inner}\t.git\n`)]);
  await expect(checkout(commit)).rejects.toMatchObject({ code: "object_invalid" });
});

test("a refused fetch says so, without the token", async () => {
  const { repo, checkout } = await served("expired-token");
  const error = await checkout(repo.commit(MAIN, [], { a: "a\n" })).catch((thrown) => thrown);
  expect(error.message).toMatch(/^Could not fetch \w+ of shop/);
  expect(error.message).not.toContain("expired-token");
});
