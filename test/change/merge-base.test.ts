import fc from "fast-check";
import { expect, test } from "vitest";
import { standings } from "../../src/change/merge-base.ts";

/** A history is a list of each commit's parents, and a commit's id is its place in the list. */
function ancestors(history, commit) {
  const found = new Set([commit]);
  for (const each of found) for (const parent of history[each]) found.add(parent);
  return found;
}

function spanOf(history, base, candidate) {
  const [below, all] = [ancestors(history, base), ancestors(history, candidate)];
  const descends = all.has(base);
  return { base, candidate, descends, commits: descends ? [...all].filter((commit) => !below.has(commit)) : [] };
}

function byDefinition(history, tip, { base, candidate, descends }) {
  const held = ancestors(history, tip);
  if (base === tip && (descends || !held.has(candidate))) return "tip";
  if (held.has(candidate)) return "landed";
  const common = [...ancestors(history, candidate)].filter((commit) => held.has(commit));
  const best = common.filter((commit) => !common.some((other) => history[other].includes(commit)));
  return best.length === 1 && best[0] === base ? "behind" : "astray";
}

test("the walk agrees with the definition of a merge base on any history", async () => {
  const size = 40;
  const commit = fc.nat(size - 1).map(String);
  const steps = fc.array(fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1, maxLength: 2 }), {
    minLength: size,
    maxLength: size,
  });
  const property = fc.asyncProperty(steps, commit, fc.array(fc.tuple(commit, fc.nat())), async (back, tip, picks) => {
    const history = back.map((list, i) => list.filter((step) => step <= i).map((step) => String(i - step)));
    const spans = picks.map(([candidate, pick]) => {
      const bases = [...ancestors(history, candidate), tip];
      return spanOf(history, bases[pick % bases.length], candidate);
    });
    const expected = spans.map((span) => byDefinition(history, tip, span));
    expect(await standings(async (each) => history[each], tip, spans)).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("old history is not read, even when a merged branch forks below the base", async () => {
  const history = Array.from({ length: 1000 }, (_, i) => (i > 0 ? [String(i - 1)] : []));
  const add = (...parents) => String(history.push(parents) - 1);
  async function walk(tip, base) {
    let reads = 0;
    const parentsOf = async (commit) => ++reads && history[commit];
    return [...(await standings(parentsOf, tip, [spanOf(history, base, add(base))])), reads];
  }
  expect(await walk("999", "999")).toEqual(["tip", 0]);
  expect(await walk("999", "996")).toEqual(["behind", 3]);
  expect(await walk(add("999", add("999")), "999")).toEqual(["behind", 2]);
  expect(await walk(add("999", add("990")), "999")).toEqual(["behind", expect.toSatisfy((reads) => reads < 25)]);
  expect(await walk("999", add("995"))).toEqual(["astray", expect.toSatisfy((reads) => reads < 25)]);
});
