import fc from "fast-check";
import { expect, test } from "vitest";
import { queueOn } from "../support/chain.ts";

/** Few different lines, so that diffs are ambiguous and the choice of algorithm shows. */
const line = fc.constantFrom("{\n", "}\n", "\n", "a\n", "b\n", "c\n", "d\r\n", "e");
const lines = fc.array(line, { minLength: 12, maxLength: 30 });
const splice = fc.tuple(fc.nat(30), fc.nat(2), fc.array(line, { maxLength: 3 }));
const splices = fc.array(splice, { minLength: 1, maxLength: 2 });

function spliced(original, edits) {
  const result = [...original];
  for (const [at, count, added] of edits) result.splice(at % original.length, count, ...added);
  return result.join("");
}

function gitMerge({ repo }, ours, theirs) {
  try {
    return repo.git(["merge-tree", "--write-tree", "--name-only", "--no-messages", ours, theirs]).split("\n");
  } catch (error) {
    if (error.status !== 1) throw error;
    return error.stdout.toString().trimEnd().split("\n");
  }
}

test("text merges as git merges it", async () => {
  const cases = fc.sample(fc.tuple(lines, splices, splices), { seed: 1, numRuns: 600 });
  const filesOf = (text) => Object.fromEntries(cases.map((each, i) => [`f${i}`, text(each)]));
  const queue = await queueOn(filesOf(([original]) => original.join("")));
  const onto = queue.commit(
    queue.base,
    filesOf(([original, ours]) => spliced(original, ours)),
  );
  const theirs = filesOf(([original, , edits]) => spliced(original, edits));
  const all = await queue.member("all", theirs);

  const [, ...conflicts] = gitMerge(queue, onto, all.change.candidate);
  expect((await queue.build(onto, [all])).left[0].paths).toEqual(conflicts);

  for (const path of conflicts) delete theirs[path];
  const clean = await queue.member("clean", theirs);
  const { steps, tip } = await queue.build(onto, [clean]);
  expect([queue.repo.tip(`${tip}^{tree}`)]).toEqual(gitMerge(queue, onto, clean.change.candidate));
  expect(Math.min(conflicts.length, Object.keys(steps[0].merged).length)).toBeGreaterThan(100);
});

const FILES = ["a.c", "a/b/c", "a/b/d", "a/e", "f", "g/h"];
const PATHS = [...FILES, "a", "a/b", "a0", "f/i", "g", "g/h/j", "k", "k/l"];

/** Each path has lines of its own, so git finds no rename. */
const contentOf = (path, changed, mark) =>
  Array.from({ length: 9 }, (_, i) => `${path} ${i === changed ? mark : i}\n`.repeat(2)).join("");

const file = fc.record({
  mode: fc.constantFrom("100644", "100644", "100755"),
  changed: fc.nat(9),
  mark: fc.constantFrom("x", "y"),
});
const change = fc.array(fc.tuple(fc.constantFrom(...FILES, ...PATHS), fc.option(file, { freq: 3 })), {
  minLength: 1,
  maxLength: 3,
});

test("each step of a random chain has git's tree, and whatever is left out is so for git too", async () => {
  const queue = await queueOn(Object.fromEntries(FILES.map((path) => [path, contentOf(path)])));
  const treeOf = (commit) => queue.repo.tip(`${commit}^{tree}`);
  const members = [];
  for (const [i, edits] of fc.sample(change, { seed: 2, numRuns: 40 }).entries()) {
    const files = edits.map(([path, to]) => [path, to && { ...to, content: contentOf(path, to.changed, to.mark) }]);
    members.push(await queue.member(`m${i}`, Object.fromEntries(files)));
  }

  const outcomes = new Set();
  const chains = fc.shuffledSubarray(members, { minLength: 5, maxLength: 5 });
  for (const chain of fc.sample(chains, { seed: 3, numRuns: 30 })) {
    const { steps, left } = await queue.build(queue.base, chain);
    let tip = queue.base;
    for (const { id, change } of chain) {
      const [tree, ...conflicts] = gitMerge(queue, tip, change.candidate);
      const step = steps.find((each) => each.id === id);
      const outcome = step ? "merged" : left.find((each) => each.id === id).reason;
      outcomes.add(outcome);
      expect(conflicts.length > 0, id).toBe(outcome === "conflict");
      tip = step?.commit ?? tip;
      if (outcome !== "conflict") expect(treeOf(tip), id).toBe(tree);
    }
  }
  expect([...outcomes].sort()).toEqual(["conflict", "empty", "merged"]);
  expect(queue.fsck()).toBe("");
});
