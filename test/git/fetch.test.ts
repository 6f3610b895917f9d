import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lowerLimits, mirrored } from "../support/mirrored.ts";
import { MAIN, Repo } from "../support/repo.ts";

const store = (repo, type, bytes) => repo.git(["hash-object", "-w", "--literally", "--stdin", "-t", type], bytes);

/** A branch whose tree has exactly these entries, each "mode name". */
function crafted({ repo, base }, name, entries, content = "text\n") {
  const blob = Buffer.from(store(repo, "blob", content), "hex");
  const tree = store(repo, "tree", Buffer.concat(entries.flatMap((entry) => [Buffer.from(`${entry}\0`), blob])));
  const source = { ref: `refs/heads/${name}`, expected: repo.git(["commit-tree", "-p", base, "-m", name, tree]) };
  writeFileSync(join(repo.dir, source.ref), `${source.expected}\n`);
  return source;
}

describe.each(["path", "http", "old http"])("over %s", (over) => {
  test("each exact name is reported as it stands now", async () => {
    const { repo, base, mirror, fetch, branch } = await mirrored(over);
    const [kept, moved, gone] = ["képt", "moved", "gone"].map((name) => branch(name));
    await fetch(gone);
    const later = repo.commit(moved.ref, [moved.expected], { later: "x" });
    const tip = repo.commit(MAIN, [base], { tip: "x" });
    repo.git(["update-ref", "-d", gone.ref]);
    repo.git(["update-ref", `refs/tags/${gone.ref}`, gone.expected]);
    repo.git(["tag", "-a", "-m", "v1", "v1", kept.expected]);
    const tag = { ref: "refs/tags/v1", expected: repo.tip("v1") };

    const fetched = await fetch(kept, moved, gone, tag);

    expect(fetched.tip).toBe(tip);
    expect([...fetched.sources.values()]).toEqual([kept.expected, later, null, tag.expected]);
    expect([...fetched.invalid]).toEqual([[tag.ref, expect.stringContaining("is a tag, not a commit")]]);
    expect(await mirror.objects.info(kept.expected)).toMatchObject({ type: "commit" });
    expect(await mirror.objects.info(later)).toBeUndefined();
  });

  test("malformed sources are refused every time, and spoil no other", async () => {
    const world = await mirrored(over);
    const good = world.branch("good");
    const bad = {
      duplicateEntries: crafted(world, "twice", ["100644 a", "100644 a"]),
      treeNotSorted: crafted(world, "unsorted", ["100644 b", "100644 a"]),
      hasDotgit: crafted(world, "dotgit", ["100644 .git"]),
      hasDotdot: crafted(world, "dotdot", ["100644 .."]),
      gitmodulesUrl: crafted(world, "modules", ["100644 .gitmodules"], '[submodule "a"]\npath = a\nurl = -x\n'),
    };

    for (const _ of ["first", "again"]) {
      const { invalid } = await world.fetch(good, ...Object.values(bad));
      for (const [reason, { ref }] of Object.entries(bad)) expect(invalid.get(ref)).toContain(reason);
      expect(invalid.has(good.ref)).toBe(false);
    }
    expect(await world.mirror.objects.info(good.expected)).toBeDefined();
    expect(readdirSync(join(world.mirror.git.dir, "staging"))).toEqual([]);
  });

  test("sources that git cannot even parse spoil no other", async () => {
    const { repo, base, fetch, branch } = await mirrored(over);
    const people = "author A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n\n";
    const [tree, blob] = [repo.tip("main^{tree}"), repo.tip("main:a.txt")];
    const good = branch("good");
    const commits = [
      "garbage",
      `tree ${tree}\nparent ${base}\n\nno author\n`,
      `tree ${blob}\nparent ${base}\n${people}`,
      `tree ${tree}\nparent ${"1".repeat(40)}\n${people}`,
      `tree ${tree}\nparent ${blob}\n${people}`,
      `tree ${store(repo, "tree", "garbage")}\nparent ${base}\n${people}`,
      `tree ${store(repo, "tree", `100644 \0${"x".repeat(20)}`)}\nparent ${base}\n${people}`,
    ];

    for (const text of commits) {
      const bad = { ref: "refs/heads/bad", expected: store(repo, "commit", text) };
      writeFileSync(join(repo.dir, bad.ref), `${bad.expected}\n`);
      const { sources, invalid } = await fetch(bad, good);
      expect(invalid.has(bad.ref) || sources.get(bad.ref) === null, text).toBe(true);
      expect([sources.get(good.ref), invalid.has(good.ref)]).toEqual([good.expected, false]);
    }
  });

  test("a source that is too large, or that the remote holds only in part, is refused alone", async () => {
    const { repo, base, fetch, branch } = await mirrored(over);
    lowerLimits({ fetchBytes: 20_000 });
    const [large, partial] = [branch("large", base, { big: { content: randomBytes(50_000) } }), branch("partial")];
    const blob = repo.tip("partial:partial");
    rmSync(join(repo.dir, "objects", blob.slice(0, 2), blob.slice(2)));

    const { invalid } = await fetch(large, branch("small"), partial);

    expect([...invalid.keys()]).toEqual([large.ref, partial.ref]);
    expect(invalid.get(large.ref)).toContain("20000 bytes");
  });

  test("old history that fails fsck is adopted, with the sources built on it", async () => {
    const world = await mirrored(over);
    const old = crafted(world, "main", ["0100644 padded"]).expected;

    const { tip, invalid } = await world.fetch(world.branch("new", old));

    expect([tip, invalid.size]).toEqual([old, 0]);
  });

  test("a shallow, empty, SHA-256 or absent remote is named as such", async () => {
    const { repo, base, fetch } = await mirrored(over);
    const fails = (words) =>
      expect(fetch()).rejects.toMatchObject({ code: "remote_unavailable", message: expect.stringMatching(words) });
    writeFileSync(join(repo.dir, "shallow"), `${repo.commit(MAIN, [base], { b: "b" })}\n`);
    await expect(fetch()).rejects.toMatchObject({ remedy: expect.stringContaining("shallow clone") });
    repo.git(["update-ref", "-d", MAIN]);
    await fails(/has no refs\/heads\/main: the repository is empty/);
    rmSync(repo.dir, { recursive: true });
    await fails(/not found|404|does not appear to be a git repository/);
    new Repo(repo.dir, "--object-format=sha256").commit(MAIN, [], { a: "a" });
    await fails(/SHA-256/);
  });
});

test.each(["path", "http"])("over %s, a symbolic ref does not stand for the ref behind it", async (over) => {
  const { repo, fetch, branch } = await mirrored(over);
  const { ref, expected } = branch("real");
  repo.git(["symbolic-ref", "refs/heads/alias", ref]);
  expect([...(await fetch({ ref: "refs/heads/alias", expected })).sources.values()]).toEqual([null]);
});

test.each(["http", "old http"])("over %s, a target replaced just after the listing is listed again", async (over) => {
  const { repo, server, fetch } = await mirrored(over);
  server.beforeReply = (body) => {
    if (over === "http" && !body.includes("ls-refs")) return;
    server.beforeReply = undefined;
    repo.commit(MAIN, [], { other: "history" });
    repo.git(["prune", "--expire=now"]);
  };
  expect((await fetch()).tip).toBe(repo.tip());
});

test("a source replaced just after the listing has moved, and is not called invalid", async () => {
  const { repo, server, fetch, branch } = await mirrored("old http");
  await fetch();
  const source = branch("change");
  server.beforeReply = () => {
    server.beforeReply = undefined;
    branch("change", repo.tip(), { other: "content" });
  };
  const { sources, invalid } = await fetch(source);
  expect([sources.get(source.ref), invalid.size]).toEqual([repo.tip(source.ref), 0]);
});

test("calls that arrive during a fetch share the next one, and see what changed meanwhile", async () => {
  const { repo, base, server, fetch } = await mirrored("http");
  await fetch();
  const sources = Array.from({ length: 100 }, (_, i) => ({ ref: `refs/heads/agents/a/${i}`, expected: base }));
  let later = [];
  server.requests.length = 0;
  server.beforeReply = () => {
    server.beforeReply = undefined;
    repo.git(["update-ref", "--stdin"], sources.map(({ ref }) => `create ${ref} ${base}\n`).join(""));
    later = sources.map((source) => fetch(source));
  };

  await fetch(sources[0]);

  const answers = (await Promise.all(later)).flatMap((fetched) => [...fetched.sources]);
  expect(answers).toEqual(sources.map(({ ref }) => [ref, base]));
  expect(server.requests).toHaveLength(2);
});

test.each([
  ["refuse", /503/],
  ["hang", /no answer in/],
])("a remote that starts to %s is never answered for from the mirror", async (fault, words) => {
  const { base, server, fetch } = await mirrored("http");
  await fetch();
  server.fault = fault;
  lowerLimits({ remoteGitSeconds: fault === "hang" ? 2 : 600 });
  await expect(fetch()).rejects.toThrow(words);

  server.fault = undefined;
  lowerLimits({ remoteGitSeconds: 600 });
  expect((await fetch()).tip).toBe(base);
});
