import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { queueOn } from "../support/chain.ts";
import { numbered } from "../support/repo.ts";

const TEXT = numbered(30);
const edited = (lines) => numbered(30, lines);
const link = (content) => ({ mode: "120000", content });
const script = (content) => ({ mode: "100755", content });
const submodule = (digit) => ({ mode: "160000", oid: digit.repeat(40) });
const FILES = { text: TEXT, "dir/one": "1\n", binary: `\0${TEXT}`, link: link("a"), sub: submodule("1") };

test.each([
  ["the same line", { text: edited({ 5: "a" }) }, { text: edited({ 5: "b" }) }, ["text"]],
  ["neighbouring lines", { text: edited({ 5: "a" }) }, { text: edited({ 6: "b" }) }, ["text"]],
  ["a binary file", { binary: `\0${edited({ 2: "a" })}` }, { binary: `\0${edited({ 25: "b" })}` }, ["binary"]],
  ["a symlink", { link: link("b") }, { link: link("c") }, ["link"]],
  ["a submodule", { sub: submodule("2") }, { sub: submodule("3") }, ["sub"]],
  ["a file turned symlink", { text: link("a") }, { text: edited({ 5: "b" }) }, ["text"]],
  ["an edit of a deleted file", { text: null }, { text: edited({ 5: "b" }) }, ["text"]],
  ["an edit of a renamed file", { text: null, moved: TEXT }, { text: edited({ 5: "b" }) }, ["text"]],
  ["the deletion of an edited file", { text: script(TEXT) }, { text: null }, ["text"]],
  ["two additions", { x: "a\n", y: "a\n" }, { x: "b\n", y: script("a\n") }, ["x", "y"]],
  ["a file where a folder came", { "x/y/z": "a\n" }, { x: "b\n" }, ["x"]],
  ["a folder where a file came", { x: "a\n" }, { "x/y/z": "b\n" }, ["x/y/z"]],
  ["a file for a folder that grew", { "dir/two": "2\n" }, { dir: "b\n" }, ["dir"]],
])("%s is a conflict, with an earlier member or with the target", async (_, first, second, paths) => {
  const { base, member, build } = await queueOn(FILES);
  const [a, b, c] = [await member("a", first), await member("b", second), await member("c", { other: "c\n" })];

  const { steps, left } = await build(base, [a, b, c]);
  expect(steps.map(({ id }) => id)).toEqual(["a", "c"]);
  expect(left).toEqual([{ id: "b", reason: "conflict", paths, with: "a" }]);
  expect((await build(a.change.candidate, [c, b])).left).toStrictEqual([{ id: "b", reason: "conflict", paths }]);
});

test("text and modes merge, and only merged text is named", async () => {
  const { repo, base, member, build, fsck } = await queueOn(FILES, 'a "mirror": \\ é');
  const { steps, tip } = await build(base, [
    await member("a", { text: edited({ 2: "a" }), binary: script(`\0${TEXT}`) }),
    await member("b", { text: script(edited({ 15: "b" })), binary: "\0new" }),
    await member("c", { text: edited({ 28: "c" }) }),
  ]);
  expect(repo.read("text", tip)).toBe(edited({ 2: "a", 15: "b", 28: "c" }));
  expect(repo.git(["ls-tree", "--format=%(objectmode)", tip, "binary", "text"])).toBe("100755\n100755");
  expect(steps.map(({ merged }) => Object.keys(merged))).toEqual([[], ["text"], ["text"]]);
  expect(fsck()).toBe("");
  expect(readdirSync(join(repo.dir, "staging"))).toEqual([]);
});

test("attributes in the repository have no say", async () => {
  const { base, member, build } = await queueOn({ text: TEXT, ".gitattributes": "* merge=union\n" });
  const members = [await member("a", { text: edited({ 5: "a" }) }), await member("b", { text: edited({ 5: "b" }) })];
  expect((await build(base, members)).left).toMatchObject([{ id: "b", reason: "conflict" }]);
});

test.each([
  ["elsewhere", { 25: "b" }],
  ["in the same way", { 2: "a" }],
])("a guarded file that the target changed %s is a conflict", async (_, lines) => {
  const { base, commit, member, build } = await queueOn(FILES);
  const guarded = await member("b", { text: edited(lines) }, { guarded: ["text"] });
  const { left } = await build(commit(base, { text: edited({ 2: "a" }) }), [guarded]);
  expect(left).toEqual([{ id: "b", reason: "conflict", paths: ["text"] }]);
  expect((await build(commit(base, { other: "a\n" }), [guarded])).left).toEqual([]);
});

test("a merge that changes nothing is empty", async () => {
  const { base, member, build } = await queueOn(FILES);
  const a = await member("a", { text: edited({ 2: "a", 25: "b" }), "dir/one": null });
  const b = await member("b", { text: edited({ 25: "b" }), "dir/one": null });
  expect((await build(base, [a, b])).left).toEqual([{ id: "b", reason: "empty", paths: [], with: "a" }]);
  expect((await build(a.change.candidate, [b])).left).toStrictEqual([{ id: "b", reason: "empty", paths: [] }]);
});

test("a member that holds an earlier one's commit, or its queue commit, is left out", async () => {
  const { base, commit, member, memberOf, build } = await queueOn(FILES);
  const a = await member("a", { a: "a\n" });
  for (const parent of [a.change.candidate, (await build(base, [a], "squash")).tip]) {
    const b = await memberOf("b", base, commit(parent, { b: "b\n" }));
    const { left } = await build(base, [a, b], "squash");
    expect(left).toEqual([{ id: "b", reason: "shared_history", paths: [], with: "a" }]);
  }
});

test("odd names keep their bytes and git's order", async () => {
  const raw = (...bytes) => ({ name: Buffer.from([0x64, 0x2f, ...bytes]), content: `${bytes}\n` });
  const { repo, base, commit, member, build, fsck } = await queueOn({ fe: raw(0xfe), "a.c": "", ["__proto__"]: TEXT });
  const first = { ff: raw(0xff), 'new\n"line"': "", "a/b": "", "d/\uffff": "", ["__proto__"]: edited({ 2: "a" }) };
  const second = { fd: raw(0xfd), a0: "", "a-": "", "d/😀": "", ["__proto__"]: edited({ 25: "b" }) };
  const { tip } = await build(base, [await member("a", first), await member("b", second)]);
  const both = commit(base, { ...first, ...second, ["__proto__"]: edited({ 2: "a", 25: "b" }) });
  expect(repo.tip(`${tip}^{tree}`)).toBe(repo.tip(`${both}^{tree}`));
  expect(fsck()).toBe("");
});

test("a folder that the members empty between them goes, and so may every file", async () => {
  const { repo, base, member, build, fsck } = await queueOn({ "a/b/one": "1", "a/b/two": "2", top: "3" });
  const { steps } = await build(base, [
    await member("a", { "a/b/one": null }),
    await member("b", { "a/b/two": null }),
    await member("c", { top: null }),
  ]);
  expect(steps.map(({ commit }) => repo.git(["ls-tree", "--name-only", commit]))).toEqual(["a\ntop", "top", ""]);
  expect(fsck()).toBe("");
});

test("a zero-padded mode in old history is not written again", async () => {
  const { repo, base, commit, memberOf, build } = await queueOn(FILES);
  const entry = Buffer.concat([Buffer.from("040000 dir\0"), Buffer.from(repo.tip(`${base}:dir`), "hex")]);
  const tree = repo.git(["hash-object", "-w", "--literally", "-t", "tree", "--stdin"], entry);
  const old = repo.git(["commit-tree", "-m", "old", tree]);
  const { tip } = await build(old, [await memberOf("a", old, commit(old, { a: "a\n" }))]);
  expect(repo.git(["cat-file", "tree", tip])).toMatch(/[^0]40000 dir/);
});

test("a long chain takes one git for all its text and one for all its objects, and none the second time", async () => {
  const names = Array.from({ length: 60 }, (_, i) => `dir/${i}`);
  const all = (text) => Object.fromEntries(names.map((name) => [name, name + text]));
  const { repo, mirror, base, commit, member, build, fsck } = await queueOn(all(TEXT));
  const onto = commit(base, all(edited({ 2: "a" })));
  const members = [];
  for (const name of names) members.push(await member(name.slice(4), { [name]: name + edited({ 25: "b" }) }));

  const start = vi.spyOn(mirror.git, "start");
  const { tip } = await build(onto, members);
  expect((await build(onto, members)).tip).toBe(tip);
  expect(start.mock.calls.map(([args]) => args[0])).toEqual(["merge-tree", "index-pack"]);
  expect(repo.tip(`${tip}^{tree}`)).toBe(repo.tip(`${commit(base, all(edited({ 2: "a", 25: "b" })))}^{tree}`));
  expect(fsck()).toBe("");
});

test("many edits at once in a wide folder are stored whole", async () => {
  const run = (from, length, content) =>
    Object.fromEntries(Array.from({ length }, (_, i) => [`wide/${10_000 + from + i}`, content]));
  const { repo, base, commit, member, build, fsck } = await queueOn(run(0, 3000, ""));
  const edits = [run(0, 3, null), run(2500, 40, "a"), run(2990, 20, "b"), run(100, 300, null), run(-5, 5, "c")];
  const members = [];
  for (const [i, files] of edits.entries()) members.push(await member(`m${i}`, files));
  const { tip } = await build(base, members);
  expect(repo.tip(`${tip}^{tree}`)).toBe(repo.tip(`${commit(base, Object.assign({}, ...edits))}^{tree}`));
  expect(fsck()).toBe("");
});

test("chains are built side by side, and again after their objects were pruned", async () => {
  const { repo, mirror, base, member, build, fsck } = await queueOn(FILES);
  const [a, b] = [await member("a", { text: edited({ 2: "a" }) }), await member("b", { text: edited({ 25: "b" }) })];
  const built = await Promise.all([[a, b], [a, b], [b, a], [a], [a, b]].map((members) => build(base, members)));
  expect(new Set(built.map(({ tip }) => tip)).size).toBe(3);

  mirror.close();
  repo.git(["gc", "--quiet", "--prune=now"]);
  const { tip } = await build(base, [a, b]);
  expect(repo.read("text", tip)).toBe(edited({ 2: "a", 25: "b" }));
  expect(fsck([tip])).toBe("");
});

test("a candidate that the mirror lacks is an error", async () => {
  const { base, member, build } = await queueOn(FILES);
  const a = await member("a", { a: "a\n" });
  const lost = { ...a, change: { ...a.change, candidate: "1".repeat(40) } };
  await expect(build(base, [lost])).rejects.toMatchObject({ code: "git_failed" });
});
