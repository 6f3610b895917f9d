import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOfPath } from "../../src/change/names.ts";
import { blobsOf, patchesOf, unifiedDiff } from "../../src/change/patch.ts";
import { MODE } from "../../src/change/types.ts";
import { LIMITS } from "../../src/limits.ts";
import { numbered } from "../support/repo.ts";
import { PNG, Store } from "./support.ts";

const store = new Store();
const latin1 = (text) => Buffer.from(text, "latin1");
const shown = async (...edits) => unifiedDiff(await patchesOf(store, edits)).replace(/^index .*\n/gm, "");

test("the hunks turn the old bytes into the new, with every line at its number", async () => {
  const line = fc.constantFrom("a\n", "b\n", "c\n", "a\r\n", "\n", "\xe8\n", "\xe9\n", "\xef\xbb\xbfa\n", "a");
  const pair = fc.array(
    fc.oneof(
      { weight: 5, arbitrary: line.map((same) => [same, same]) },
      fc.tuple(line, line),
      line.map((gone) => [gone, ""]),
      line.map((come) => ["", come]),
    ),
    { maxLength: 60, size: "max" },
  );
  const property = fc.asyncProperty(pair, async (rows) => {
    const [before, after] = [0, 1].map((side) => rows.map((row) => row[side]).join(""));
    const [{ hunks }] = await patchesOf(store, [store.edit("f", latin1(before), latin1(after))]);
    const olds = before.split(/(?<=\n)/);
    const result = [];
    let next = 0;
    for (const { kind, text, oldLine, newLine, noNewline } of hunks.flatMap((hunk) => hunk.lines)) {
      const raw = bytesOfPath(text).toString("latin1") + (noNewline ? "" : "\n");
      while (oldLine && next < oldLine - 1) result.push(olds[next++]);
      if (kind !== "added") expect([oldLine, raw]).toEqual([next + 1, olds[next++]]);
      if (kind !== "removed") expect(result.push(raw)).toBe(newLine);
    }
    expect([...result, ...olds.slice(next)].join("")).toBe(after);
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test("distant edits get a hunk each, with three lines of context", async () => {
  const diff = await shown(store.edit("f", numbered(30), numbered(30, { 2: "two", 9: "nine", 20: "twenty" })));
  expect(diff.match(/^@@.*/gm)).toEqual(["@@ -1,12 +1,12 @@", "@@ -17,7 +17,7 @@"]);
});

test("line ends, stray bytes, escapes and imitations of our markers are all visible", async () => {
  const diff = await shown(store.edit("a\nb", latin1("x\n\xe8\nend\n"), latin1("x\r\n\xe9\n\x1b[2J<CR>\nend")));
  expect(diff).toBe(`diff --git a/a<U+000A>b b/a<U+000A>b
--- a/a<U+000A>b
+++ b/a<U+000A>b
@@ -1,3 +1,4 @@
-x
-<0xE8>
-end
+x<CR>
+<0xE9>
+<U+001B>[2J<U+003C>CR>
+end
\\ No newline at end of file
`);
});

test("modes, symlinks, submodules, empty files and binaries are shown", async () => {
  const pointer = store.edit("lib", null, "", { newMode: MODE.submodule, newBlob: "c".repeat(40) });
  const diff = await shown(
    store.edit("run", "x\n", "x\n", { newMode: MODE.executable }),
    store.edit("link", "x\n", "../secret", { newMode: MODE.symlink }),
    store.edit("empty", "", null),
    store.edit("logo.png", null, PNG),
    pointer,
  );
  expect(diff).toContain("b/run\nold mode 100644\nnew mode 100755\ndiff");
  expect(diff).toMatch(/new mode 120000\n[^@]*@@ -1,1 \+1,1 @@\n-x\n\+\.\.\/secret\n/);
  expect(diff).toContain("b/empty\ndeleted file mode 100644\n");
  expect(diff).toContain("Binary files /dev/null and b/logo.png differ (0 to 16 bytes)");
  expect(diff).toContain(`@@ -0,0 +1,1 @@\n+Subproject commit ${pointer.newBlob}\n`);
  expect(blobsOf([pointer])).toEqual([]);
});

test("a pair that is too hard to match has all its lines replaced", async () => {
  const lines = numbered(20_000).split(/(?<=\n)/);
  const [{ hunks }] = await patchesOf(store, [store.edit("f", lines.join(""), lines.toReversed().join(""))]);
  expect(hunks[0].lines).toHaveLength(40_000);
});

test("more than can be shown is refused, never cut short", async () => {
  const half = store.edit("f", null, Buffer.alloc(LIMITS.diffBytes / 2 + 1));
  await expect(patchesOf(store, [half, half])).rejects.toMatchObject({ code: "too_large" });
  for (const lines of [1_000_001, 30_000_000]) {
    const blank = store.edit("f", null, Buffer.alloc(lines, "\n"));
    await expect(patchesOf(store, [blank])).rejects.toMatchObject({ code: "too_large" });
  }
});
