import fc from "fast-check";
import { expect, test } from "vitest";
import { diffTrees } from "../../src/change/diff-trees.ts";
import { parseCommit, Tree } from "../../src/change/objects.ts";
import { LIMITS } from "../../src/limits.ts";
import { rawTree, Store } from "./support.ts";

const [A, B] = ["a".repeat(40), "b".repeat(40)];
const file = (name, oid = A) => ["100644", name, oid];

test.each([
  ["a repeated name", [file("a"), file("a", B)]],
  ["unsorted names", [file("b"), file("a")]],
  ["a file and a folder of one name, apart", [file("a"), file("a.c"), ["40000", "a", B]]],
  ["a slash in a name", [file("a/b")]],
  ["an empty name", [file("")]],
  ["a name that leads out of the folder", [file("..")]],
  ["a mode that is not octal", [["100648", "a", A]]],
  ["no mode", [["", "a", A]]],
])("a tree with %s is refused on either side", async (_, entries) => {
  const store = new Store();
  const [good, bad] = [store.tree([file("a")]), store.tree(entries)];
  await expect(diffTrees(store, good, bad)).rejects.toMatchObject({ code: "object_invalid" });
  await expect(diffTrees(store, bad, good)).rejects.toMatchObject({ code: "object_invalid" });
});

test("another spelling of a mode is no edit", async () => {
  const store = new Store();
  const folder = store.tree([file("x")]);
  const before = store.tree([
    ["100664", "a", A],
    ["040000", "d", folder],
    ["100744", "e", A],
  ]);
  const after = store.tree([file("a"), ["40000", "d", folder], ["100755", "e", A]]);
  expect(await diffTrees(store, before, after)).toEqual([]);
});

test("one edit is found wherever it lies in a wide folder", async () => {
  const store = new Store();
  const names = Array.from({ length: 70 }, (_, i) => `f${100 + i}`);
  const before = store.tree(names.map((name) => file(name)));
  for (const edited of names) {
    const after = store.tree(names.map((name) => file(name, name === edited ? B : A)));
    expect(await diffTrees(store, before, after)).toMatchObject([{ path: edited, oldBlob: A, newBlob: B }]);
  }
});

test.each([
  ["files", [file("x")]],
  ["empty folders", []],
])("a bomb of %s is refused", async (_, leaf) => {
  const store = new Store();
  let tree = store.tree(leaf);
  for (let level = 0; level < 12; level++) tree = store.tree([..."0123456789"].map((name) => ["40000", name, tree]));
  await expect(diffTrees(store, undefined, tree)).rejects.toMatchObject({ code: "too_large" });
});

test("folders may nest to the limit and no deeper", async () => {
  const store = new Store();
  let tree = store.tree([file("x")]);
  for (let level = 0; level < LIMITS.nesting; level++) tree = store.tree([["40000", "d", tree]]);
  expect(await diffTrees(store, undefined, tree)).toHaveLength(1);
  const deeper = store.tree([["40000", "d", tree]]);
  await expect(diffTrees(store, undefined, deeper)).rejects.toMatchObject({ code: "too_large" });
});

test("a parent line further down a commit is no parent", () => {
  const bytes = Buffer.from(`tree ${A}\nauthor T <t> 1 +0000\nparent ${B}\ncommitter T <t> x\n\nparent ${B}\n`);
  expect(parseCommit(A, bytes)).toEqual({ oid: A, tree: A, parents: [], time: 0 });
});

function damaged(bytes) {
  const splice = fc.tuple(fc.nat(bytes.length), fc.nat(30), fc.uint8Array({ maxLength: 3 }));
  return splice.map(([at, cut, put]) => Buffer.concat([bytes.subarray(0, at), put, bytes.subarray(at + cut)]));
}

function readsOrRefuses(bytes, parse, check) {
  const property = fc.property(damaged(bytes), (input) => {
    let parsed: unknown;
    try {
      parsed = parse(input);
    } catch (error) {
      return void expect(error.code).toBe("object_invalid");
    }
    check(parsed, input);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
}

test("a damaged tree is refused, or every byte of it is accounted for", () => {
  const bytes = rawTree([file("a"), file("a.c"), ["40000", "b", B], ["120000", "é", B]]);
  readsOrRefuses(
    bytes,
    (input) => new Tree(A, input),
    (tree, input) => {
      expect(tree.slice(0, tree.size).equals(input)).toBe(true);
      expect(new Set([...tree].map(({ name }) => name)).size).toBe(tree.size);
    },
  );
});

test("a damaged commit is refused, or gives well-formed ids", () => {
  const bytes = Buffer.from(`tree ${A}\nparent ${A}\nparent ${B}\ncommitter T <t> 1700000000 +0000\n\nmessage\n`);
  readsOrRefuses(
    bytes,
    (input) => parseCommit(A, input),
    ({ tree, parents, time }) => expect(`${[tree, ...parents].join("")} ${time}`).toMatch(/^([0-9a-f]{40})+ -?\d+$/),
  );
});
