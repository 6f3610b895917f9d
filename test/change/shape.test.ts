import fc from "fast-check";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../src/change/fingerprint.ts";
import { measuresOf, withMeasures } from "../../src/change/measures.ts";
import { recording, shapeOf } from "../../src/change/shape.ts";
import { LIMITS } from "../../src/limits.ts";
import { Store } from "./support.ts";

/** A straight history whose commits have the given dates. */
function line(store, parents, times) {
  const commits = [];
  for (const time of times)
    commits.push(store.commit(store.tree([]), commits.length ? commits.slice(-1) : parents, time));
  return commits;
}
const upTo = (length) => Array.from({ length }, (_, i) => 1000 + i);

test("a straight change reads only its own commits and the base, even when backdated", async () => {
  const store = new Store();
  const base = line(store, [], upTo(50)).at(-1);
  const own = line(store, [base], [5, 9000, 0]);
  const source = recording(store);
  expect((await shapeOf(source, base, own[2])).commits).toEqual(own.toReversed());
  expect(source.reads).toEqual(new Set([base, ...own]));
});

test("an older, diverged or unrelated candidate is told without reading all history", async () => {
  const store = new Store();
  const main = line(store, [], upTo(3000));
  for (const candidate of [main[2990], line(store, [main[2990]], [9000])[0], line(store, [], [1])[0]]) {
    const source = recording(store);
    expect(await shapeOf(source, main[2999], candidate)).toMatchObject({ descends: false, commits: [], files: [] });
    expect(source.reads.size).toBeLessThan(120);
  }
});

test("merging the target into an older branch brings none of the target's commits", async () => {
  const store = new Store();
  const main = line(store, [], upTo(3000));
  const [side] = line(store, [main[2980]], [3985]);
  const [merge] = line(store, [side, main[2999]], [9000]);
  const source = recording(store);
  expect((await shapeOf(source, main[2999], merge)).commits).toEqual([merge, side]);
  expect(source.reads.size).toBeLessThan(40);
});

test("no choice of dates hides a commit or falsifies descent", async () => {
  const node = fc.record({ time: fc.nat(20), back: fc.uniqueArray(fc.integer({ min: 1, max: 6 }), { maxLength: 3 }) });
  const graph = fc.array(node, { minLength: 2, maxLength: 40, size: "max" });
  const property = fc.asyncProperty(graph, fc.nat(), async (nodes, pick) => {
    const store = new Store();
    const commits = [];
    for (const { time, back } of nodes) {
      const parents = back.map((steps) => commits.at(-steps)).filter(Boolean);
      const oid = store.commit(
        store.tree([]),
        parents.map((parent) => parent.oid),
        time,
      );
      commits.push({ oid, holds: new Set([oid, ...parents.flatMap((parent) => [...parent.holds])]) });
    }
    const [base, candidate] = [commits[pick % commits.length], commits.at(-1)];
    const shape = await shapeOf(store, base.oid, candidate.oid);
    expect(shape.descends).toBe(candidate.holds.has(base.oid));
    const own = shape.descends ? [...candidate.holds].filter((oid) => !base.holds.has(oid)) : [];
    expect(shape.commits).toEqual(expect.arrayContaining(own));
    expect(shape.commits.every((oid) => candidate.holds.has(oid) && oid !== base.oid)).toBe(true);
  });
  await fc.assert(property, { seed: 2, numRuns: 600 });
});

test("a change may have as many commits as the limit, and no more", async () => {
  const store = new Store();
  const [base, ...own] = line(store, [], upTo(LIMITS.commitsPerChange + 2));
  expect((await shapeOf(store, base, own.at(-2))).commits).toHaveLength(LIMITS.commitsPerChange);
  await expect(shapeOf(store, base, own.at(-1))).rejects.toMatchObject({ code: "too_large" });
});

test("a base or candidate must be a commit", async () => {
  const store = new Store();
  const [commit] = line(store, [], [1]);
  const tag = store.add("tag", `object ${commit}\ntype commit\n`);
  await expect(shapeOf(store, commit, tag)).rejects.toMatchObject({ code: "object_invalid" });
  await expect(shapeOf(store, store.tree([]), commit)).rejects.toMatchObject({ code: "object_invalid" });
});

test("a fingerprint follows paths, modes and blobs, and not their order", () => {
  const store = new Store();
  const [a, b] = [store.edit("\udce8", "1", "2"), store.edit("b", null, "3")];
  expect(fingerprintOf([a, b])).toBe(fingerprintOf([b, a]));
  const variants = [
    {},
    { path: "\udce9" },
    { oldMode: "100755" },
    { newMode: "100755" },
    { oldBlob: b.newBlob },
    { newBlob: b.newBlob },
  ];
  expect(new Set(variants.map((variant) => fingerprintOf([{ ...a, ...variant }]))).size).toBe(variants.length);
});

test("measures rejoin their edits, and can rewrite nothing else", () => {
  const store = new Store();
  const shape = { files: [store.edit("a", "1", "2")], interim: [store.edit("b", null, "3")] };
  const measures = [1, 2].map((added) => ({ content: "text", added, removed: 0 }));
  const change = withMeasures(shape, [{ ...measures[0], path: "other" }, measures[1]]);
  expect(change).toMatchObject({ files: [{ path: "a", added: 1 }], interim: [{ path: "b", added: 2 }] });
  expect(measuresOf(change)).toEqual(measures);
  expect(() => withMeasures(shape, measures.slice(1))).toThrow("makes 2 edits, but 1 were measured");
});
