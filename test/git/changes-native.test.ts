import fc from "fast-check";
import { expect, test } from "vitest";
import { measuresOf, withMeasures } from "../../src/change/measures.ts";
import { bytesOfPath } from "../../src/change/names.ts";
import { shapeOf } from "../../src/change/shape.ts";
import { readChange } from "../../src/git/changes.ts";
import { packOf } from "../../src/git/pack.ts";
import { openPack } from "../../src/packs/open.ts";
import { writableMirror } from "../change/support.ts";

const NAMES = ["a", "a.c", "a/b", "a/b/c", "a-b/c", "A", "\xc3\xa9/\xe9", "\xc3\xa9/\xe8", 'q"\\ x', "t\tn\n1", "-r"];
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "}\n", "\n", "a\r\n", "z"), { maxLength: 14, size: "max" });
const content = fc.oneof({ weight: 8, arbitrary: lines.map((parts) => parts.join("")) }, fc.constant("x\0"));
const file = fc.oneof(
  { weight: 6, arbitrary: fc.record({ mode: fc.constantFrom("100644", "100644", "100755", "120000"), content }) },
  fc.record({ mode: fc.constant("160000"), oid: fc.constantFrom("1".repeat(40), "2".repeat(40)) }),
);
const step = fc.record({
  back: fc.uniqueArray(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 3 }),
  orphan: fc.nat(9).map((n) => n === 5),
  writes: fc.array(fc.tuple(fc.constantFrom(...NAMES), file), { maxLength: 4 }),
  deletes: fc.subarray(["a", "a/b", "A", "é", "-r"], { maxLength: 1 }),
});

/** Native git's `--raw` and `--numstat` records of two commits, by path. Bytes are read as Latin-1. */
async function nativeDiff({ git }, from, to) {
  const { stdout } = await git.run(["diff", "-z", "--raw", "--numstat", "--no-abbrev", "--no-renames", from, to]);
  const records = new Map();
  for (const [, raw, path, counts, counted] of stdout
    .toString("latin1")
    .matchAll(/:(.{95}) .\0([^\0]+)\0|(\S+\t\S+)\t([^\0]+)\0/gy)) {
    records.set(path ?? counted, raw ?? `${records.get(counted)} ${counts} ${counted}`);
  }
  return records;
}

function asRecord({ path, oldMode, newMode, oldBlob, newBlob, content, added, removed }) {
  const counts = content === "text" ? `${added}\t${removed}` : "-\t-";
  return `${oldMode} ${newMode} ${oldBlob} ${newBlob} ${counts} ${bytesOfPath(path).toString("latin1")}`;
}

const resultOf = (record) => record.replace(/^\S+ (\S+) \S+ (\S+) \S+\t\S+/, "$1 $2");

async function expectNative(repo, mirror, change) {
  const { base, candidate } = change;
  const history = repo
    .git(["rev-list", "--parents", `${base}..${candidate}`])
    .split("\n")
    .map((line) => line.split(" "));
  expect(change.commits.toSorted()).toEqual(history.map(([commit]) => commit).sort());
  const net = [...(await nativeDiff(mirror, base, candidate)).values()];
  expect(change.files.map(asRecord)).toEqual(net);

  const interim = [];
  for (const [commit, ...parents] of history) {
    const diffs = await Promise.all(
      (parents.length ? parents : [EMPTY_TREE]).map((parent) => nativeDiff(mirror, parent, commit)),
    );
    for (const [path, record] of diffs[0]) {
      if (diffs.every((diff) => diff.has(path)) && !net.map(resultOf).includes(resultOf(record))) interim.push(record);
    }
  }
  expect(interim).toEqual(expect.arrayContaining(change.interim.map(asRecord)));
  expect(change.interim.map(asRecord).map(resultOf).sort()).toEqual([...new Set(interim.map(resultOf))].sort());
}

test("the facts from a mirror and from a pack are native git's, on random histories", async () => {
  const { repo, mirror, commit } = await writableMirror();
  const history = fc.array(step, { minLength: 4, maxLength: 8 });
  const property = fc.asyncProperty(history, fc.nat(2), async (steps, pick) => {
    const commits = [];
    for (const { back, orphan, writes, deletes } of steps) {
      const parents = orphan ? [] : back.map((distance) => commits.at(-distance)).filter(Boolean);
      const written = writes.map(([name, entry], i) => [`write ${i}`, { ...entry, name: Buffer.from(name, "latin1") }]);
      commits.push(commit(parents, Object.fromEntries([...deletes.map((path) => [path, null]), ...written])));
    }
    const [base, candidate] = [commits[pick], commits.at(-1)];
    const { change, objects } = await readChange(mirror, base, candidate);
    expect(change.descends).toBe(repo.git(["rev-list", candidate]).includes(base));
    if (change.descends) await expectNative(repo, mirror, change);

    const pack = await openPack(await packOf(mirror, objects));
    expect(withMeasures(await shapeOf(pack, base, candidate), measuresOf(change))).toEqual(change);
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});
