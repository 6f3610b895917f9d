import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { lastTip, openMirror } from "../../src/git/mirror.ts";
import { MAIN, Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";

async function opened(dir = join(scratch(), "mirror.git")) {
  const mirror = await openMirror(dir);
  onTestFinished(() => mirror.close());
  return mirror;
}

const store = async ({ git }, input) =>
  (await git.run(["hash-object", "-w", "--stdin"], { input })).stdout.toString().trim();

test("reads in flight together each get their own object, and a missing one spoils none", async () => {
  const mirror = await opened();
  const contents = ["", "a\nb\n", "x".repeat(300_000)];
  const oids = await Promise.all(contents.map((content) => store(mirror, content)));

  const missing = mirror.objects.read("1".repeat(40));
  const reads = Array.from({ length: 90 }, (_, i) => mirror.objects.read(oids[i % 3]));

  await expect(missing).rejects.toThrow("has no object");
  for (const [i, { bytes }] of (await Promise.all(reads)).entries()) expect(`${bytes}`).toBe(contents[i % 3]);
  expect(await mirror.objects.info(oids[1])).toEqual({ type: "blob", size: 4 });
  expect(await mirror.objects.info("1".repeat(40))).toBeUndefined();
  await expect(mirror.objects.info(`${oids[0]}\ninfo HEAD`)).rejects.toThrow("not an object id");
});

test("a reader that dies fails what it owed and is replaced", async () => {
  const mirror = await opened();
  const oid = await store(mirror, "kept");
  const start = vi.spyOn(mirror.git, "start");
  await mirror.objects.info(oid);

  start.mock.results[0].value.kill("SIGKILL");

  await expect(mirror.objects.read(oid)).rejects.toMatchObject({ code: "git_failed" });
  expect(`${(await mirror.objects.read(oid)).bytes}`).toBe("kept");
});

test("what a crash left behind is repaired", async () => {
  const dir = scratch();
  mkdirSync(join(dir, "refs/heads"), { recursive: true });
  for (const name of ["HEAD", "config.lock", "refs/heads/target.lock"]) writeFileSync(join(dir, name), "");
  writeFileSync(join(dir, "config"), "[cor");
  writeFileSync(join(dir, "refs/heads/target"), `${"1".repeat(40)}\n`);

  const mirror = await opened(dir);

  expect((await mirror.git.run(["fsck"])).code).toBe(0);
  expect(await lastTip(mirror)).toBeUndefined();
  expect(existsSync(join(dir, "refs/heads/target.lock"))).toBe(false);
});

test("attributes and replace refs do not change what git sees", async () => {
  const repo = new Repo(scratch());
  const base = repo.commit(MAIN, [], { ".gitattributes": "* -diff\n" });
  const tip = repo.commit(MAIN, [base], { "a.txt": "one\n" });
  repo.git(["replace", "--graft", tip]);

  const { git } = await opened(repo.dir);

  expect(`${(await git.run(["diff-tree", "--numstat", "--no-commit-id", tip])).stdout}`).toBe("1\t0\ta.txt\n");
});

test("a time limit ends git and all that it started", async () => {
  const { git } = await opened();
  const grandchild = "net.connect(process.env.SOCKET)";
  const config = { "alias.linger": `!'${process.execPath}' -e '${grandchild}' & wait` };
  const env = { SOCKET: join(scratch(), "socket") };
  const server = createServer().listen(env.SOCKET);
  onTestFinished(() => {
    server.close();
    vi.useRealTimers();
  });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const run = git.run(["linger"], { config, env, timeoutSeconds: 5 });
  const [lifeline] = await once(server, "connection");

  vi.advanceTimersByTime(5000);

  await expect(run).rejects.toThrow("no answer in 5 s");
  await expect(text(lifeline)).resolves.toBe("");
});

test("output past its limit is refused", async () => {
  const mirror = await opened();
  const oid = await store(mirror, "x".repeat(2000));
  await expect(mirror.git.run(["cat-file", "blob", oid], { maxBytes: 1000 })).rejects.toMatchObject({
    code: "too_large",
  });
});
