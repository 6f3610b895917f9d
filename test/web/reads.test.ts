import { expect, test } from "vitest";
import { requestPath } from "../../src/client/client.ts";
import { diff } from "../../src/views/diff.ts";
import { trends } from "../../src/views/trends.ts";
import { numbered } from "../support/repo.ts";
import { createWorld, refused } from "../support/world.ts";

const diffOf = async (world, change, { as = "maya", ...query } = {}) =>
  diff.parse(await world.as(as).json({ path: `${requestPath(change.subject)}/diff`, query }));

const trendsOf = async (world, as) => trends.parse(await world.as(as).json({ path: "/v1/repositories/books/trends" }));

test("a diff has numbered lines, and what a commit on the way did and undid", async () => {
  const world = await createWorld();
  const first = world.push({ leak: "password\n" });
  const files = { leak: null, "src/ledger.ts": numbered(30, { 1: "first" }) };
  const change = await world.propose(files, { parents: [first.candidate] });
  const [edited, undone] = (await diffOf(world, change)).files;
  expect(edited).toMatchObject({ path: "src/ledger.ts", added: 1, removed: 1, interim: false, cut: false });
  expect(edited.hunks[0].slice(0, 3)).toEqual([
    { kind: "removed", text: "line 1", old: 1 },
    { kind: "added", text: "first", new: 1 },
    { kind: "context", text: "line 2", old: 2, new: 2 },
  ]);
  expect(undone).toMatchObject({ path: "leak", interim: true, hunks: [[{ text: "password" }]] });
  await refused(diffOf(world, change, { as: "guest" }), "not_found");
  await refused(diffOf(world, change, { revision: 2 }), "not_found");
  await refused(diffOf(world, change, { offset: -1 }), "bad_request");
});

test("a large diff comes in pages that miss no file, and says what it cut", async () => {
  const world = await createWorld();
  const many = Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`many/${i}`, `${i}\n`]));
  const change = await world.propose({ heavy: "x".repeat(3 * 2 ** 20), long: numbered(2500), ...many });
  const pages = [await diffOf(world, change)];
  while (pages.at(-1).next) pages.push(await diffOf(world, change, { offset: pages.at(-1).next }));
  expect(pages.map(({ files }) => files.length)).toEqual([2, 100, 20]);
  const cuts = pages[0].files.map(({ path, cut, hunks }) => [path, cut, hunks.flat().length]);
  expect(cuts).toEqual([
    ["heavy", true, 0],
    ["long", true, 2000],
  ]);
});

test("trends count closed requests alone, so they tell a blind reviewer nothing", async () => {
  const world = await createWorld();
  const costing = (cost_usd, state = "completed") => ({ execution: { state, cost_usd } });
  const landed = await world.propose();
  await world.review(landed, { as: "remy", ...costing(2, "timeout") });
  await world.lands(await world.satisfy(landed));
  const [withdrawn, open] = [await world.propose(), await world.propose()];
  await world.review(withdrawn, costing(0.5));
  await world.withdraw(withdrawn);
  await world.object(open, { as: "remy", ...costing(7) });

  expect(await trendsOf(world, "rita")).toMatchObject({
    requests: 2,
    landed: [{ request_id: landed.id }],
    reviewers: [
      { name: "remy", verdicts: 1, unfinished: 1, unpriced: 0, cost_usd: 2 },
      { name: "rita", verdicts: 2, unfinished: 0, unpriced: 1, cost_usd: 0.5 },
    ],
  });
  await refused(trendsOf(world, "guest"), "not_found");
});
