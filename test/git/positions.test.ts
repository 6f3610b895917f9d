import { expect, test, vi } from "vitest";
import { positionsFrom } from "../../src/change/merge-base.ts";
import { positionsOf } from "../../src/git/positions.ts";
import { queueOn } from "../support/chain.ts";
import { numbered } from "../support/repo.ts";

test("every position is told in one call, with one git for all the text", async () => {
  const { mirror, base, commit, member, memberOf } = await queueOn({ text: numbered(30) });
  const landed = await member("landed", { text: numbered(30, { 2: "a" }) });
  const tip = commit(landed.change.candidate, { other: "1\n" });
  const clean = await member("clean", { text: numbered(30, { 25: "b" }) });
  const cases = [
    [await memberOf("tip", tip, commit(tip, { a: "" })), { base: "tip" }],
    [landed, { base: "landed" }],
    [clean, { base: "behind" }],
    [await member("clash", { text: numbered(30, { 2: "b" }) }), { base: "behind", conflicts: ["text"] }],
    [
      { ...clean, guarded: new Set(["text"]) },
      { base: "behind", conflicts: ["text"] },
    ],
    [await member("same", { other: "1\n" }), { base: "behind", empty: true }],
    [await memberOf("stacked", clean.change.candidate, commit(clean.change.candidate, { a: "" })), { base: "astray" }],
    [await memberOf("old base", base, commit(landed.change.candidate, { a: "" })), { base: "astray" }],
    [await memberOf("no descendant", tip, clean.change.candidate), { base: "tip" }],
    [{ ...clean, change: { ...clean.change, base: "1".repeat(40) } }, { base: "astray" }],
    [{ ...clean, change: { ...clean.change, candidate: "1".repeat(40) } }, { base: "astray" }],
  ];
  const members = cases.map(([each]) => each);

  const start = vi.spyOn(mirror.git, "start");
  expect(await positionsOf(mirror, tip, members, { merge: false })).toEqual(cases.map(([, { base }]) => ({ base })));
  expect(start).not.toHaveBeenCalled();
  expect(await positionsOf(mirror, tip, members, { merge: true })).toEqual(cases.map(([, position]) => position));
  expect(start).toHaveBeenCalledOnce();
});

test("forged dates do not hide a second merge base", async () => {
  const { mirror, base, commit, memberOf } = await queueOn({ one: "1\n" });
  const shared = commit(base, { shared: "" }, { time: 4_000_000_000 });
  let side = shared;
  for (let time = 1; time < 12; time++) side = commit(side, { side: `${time}` }, { time });
  const tip = commit([base, side], {});
  const { change } = await memberOf("a", base, commit(shared, { a: "" }));
  expect(await positionsFrom(mirror.objects, tip, [change])).toEqual(["astray"]);
});
