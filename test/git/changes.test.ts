import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { changedLines, readChange, readFileAt } from "../../src/git/changes.ts";
import { PNG, writableMirror } from "../change/support.ts";
import { numbered } from "../support/repo.ts";

const WHOLE = [[1, Number.MAX_SAFE_INTEGER]];
const byPath = (files, pick) => Object.fromEntries(files.map((file) => [file.path, pick(file)]));
const counts = ({ content, added, removed }) => `${content} +${added} -${removed}`;
const scattered = (mark) => numbered(20, { 2: mark, 18: mark });

async function changeOf(before, after) {
  const { mirror, commit } = await writableMirror();
  const base = commit([], before);
  return { mirror, ...(await readChange(mirror, base, commit([base], after))).change };
}

test("a move shows both paths, and a mode or type change is an edit", async () => {
  const { files } = await changeOf(
    { "auth/é.js": "x\n", run: "x\n", link: "x" },
    {
      "auth/é.js": null,
      "lib/é.js": "x\n",
      run: { mode: "100755", content: "x\n" },
      link: { mode: "120000", content: "x" },
    },
  );
  expect(byPath(files, (file) => `${file.newMode} ${counts(file)}`)).toEqual({
    "auth/é.js": "000000 text +0 -1",
    "lib/é.js": "100644 text +1 -0",
    link: "120000 text +0 -0",
    run: "100755 text +0 -0",
  });
});

test("two names that are not UTF-8 stay apart", async () => {
  const named = (byte, content) => ({ name: Buffer.concat([Buffer.from("é/"), Buffer.of(byte)]), content });
  const { files } = await changeOf(
    { a: named(0xe8, "x\n"), b: named(0xe9, numbered(20)) },
    { b: named(0xe9, scattered("y")) },
  );
  expect(byPath(files, counts)).toEqual({ "é/\udce9": "text +2 -2" });
});

test("attributes, replace refs and grafts alter no fact", async () => {
  const { repo, mirror, commit } = await writableMirror();
  const base = commit([], { ".gitattributes": "* binary\n", a: numbered(20) });
  const [candidate, decoy] = [commit([base], { a: scattered("x") }), commit([base], { b: "x\n" })];
  const stranger = commit([], { c: "x\n" });
  repo.git(["update-ref", "refs/heads/target", base]);
  repo.git(["replace", candidate, decoy]);
  repo.git(["replace", repo.tip(`${base}:a`), repo.tip(`${decoy}:b`)]);
  repo.git(["replace", "--graft", stranger, base]);
  writeFileSync(join(repo.dir, "shallow"), `${candidate}\n`);
  const { change } = await readChange(mirror, base, candidate);
  expect(byPath(change.files, counts)).toEqual({ a: "text +2 -2" });
  expect(await changedLines(mirror, change.files[0])).toEqual([
    [2, 2],
    [18, 18],
  ]);
  expect((await readChange(mirror, base, stranger)).change.descends).toBe(false);
});

test("media needs both its name and its signature, and large blobs are measured without being read", async () => {
  const { mirror, commit } = await writableMirror();
  const base = commit([], { "gone.png": { content: PNG }, "swapped.png": { content: PNG } });
  const candidate = commit([base], {
    "gone.png": null,
    "swapped.png": "\x7fELF\0",
    "large.PNG": { content: Buffer.concat([PNG, Buffer.alloc(3_000_000)]) },
    "large.txt": "x\n".repeat(500_000),
    "logo.js": { content: PNG },
    "nul.js": "run()\n//\0\n",
  });
  const read = vi.spyOn(mirror.objects, "read");
  expect(byPath((await readChange(mirror, base, candidate)).change.files, counts)).toEqual({
    "gone.png": "media +0 -0",
    "swapped.png": "binary +0 -0",
    "large.PNG": "media +0 -0",
    "large.txt": "text +500000 -0",
    "logo.js": "binary +0 -0",
    "nul.js": "binary +0 -0",
  });
  expect(Math.max(...read.mock.settledResults.map(({ value }) => value.bytes.length))).toBeLessThan(1000);
});

test("a long list of files is whole", async () => {
  const many = Object.fromEntries(Array.from({ length: 3100 }, (_, i) => [`a/${i}`, `${i}\n`]));
  const { files } = await changeOf({}, { ...many, "z/auth.js": "x\n" });
  expect([files.length, files.at(-1).path, counts(files.at(-1))]).toEqual([3101, "z/auth.js", "text +1 -0"]);
});

test("concurrent changes share their gits, and each gets its own counts", async () => {
  const { mirror, commit } = await writableMirror();
  const base = commit([], { a: numbered(20) });
  const candidates = Array.from({ length: 12 }, (_, i) => commit([base], { a: scattered("x") + "more\n".repeat(i) }));
  const run = vi.spyOn(mirror.git, "run");
  const results = await Promise.all(candidates.map((candidate) => readChange(mirror, base, candidate)));
  expect(results.map(({ change }) => change.files[0].added)).toEqual(candidates.map((_, i) => 2 + i));
  expect(run.mock.calls.length).toBeLessThan(candidates.length);
});

test("an answer that git leaves out is an error", async () => {
  const { mirror, commit } = await writableMirror();
  const base = commit([], { a: numbered(20) });
  vi.spyOn(mirror.git, "run").mockResolvedValue({ code: 0, stdout: Buffer.alloc(0), stderr: "" });
  await expect(readChange(mirror, base, commit([base], { a: scattered("x") }))).rejects.toMatchObject({
    code: "git_failed",
  });
});

test("a base that the mirror lacks is no ancestor", async () => {
  const { mirror, commit } = await writableMirror();
  expect((await readChange(mirror, "1".repeat(40), commit([], {}))).change.descends).toBe(false);
});

test("changed lines", async () => {
  const ten = numbered(10);
  const { mirror, files } = await changeOf(
    { edited: ten, cut: ten, topped: ten, gone: ten, nul: ten, link: ten, mode: ten },
    {
      edited: numbered(10, { 3: "x\r@@ -1 +9 @@", 7: "x\ny" }),
      cut: ten.replace("line 5\n", ""),
      topped: ten.replace("line 1\n", ""),
      gone: null,
      nul: `${ten}\0`,
      link: { mode: "120000", content: ten },
      mode: { mode: "100755", content: ten },
      fresh: ten,
    },
  );
  const ranges = await Promise.all(files.map(async (file) => [file.path, await changedLines(mirror, file)]));
  expect(Object.fromEntries(ranges)).toEqual({
    edited: [
      [3, 3],
      [7, 8],
    ],
    cut: [[4, 5]],
    topped: [[1, 1]],
    mode: [],
    gone: WHOLE,
    nul: WHOLE,
    link: WHOLE,
    fresh: WHOLE,
  });
});

test("only a regular file is read by its path", async () => {
  const { mirror, commit } = await writableMirror();
  const tip = commit([], { "docs/OWNERS": "x\n", "docs.md": "y\n", link: { mode: "120000", content: "docs" } });
  expect(String(await readFileAt(mirror, tip, "docs/OWNERS"))).toBe("x\n");
  for (const path of ["docs", "link", "link/OWNERS", "docs/OWNERS/x", "docs/../docs.md", "none", ""]) {
    expect(await readFileAt(mirror, tip, path)).toBeUndefined();
  }
});
