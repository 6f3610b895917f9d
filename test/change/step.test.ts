import { expect, test } from "vitest";
import { checkChain } from "../../src/change/step.ts";
import { queueOn } from "../support/chain.ts";
import { numbered } from "../support/repo.ts";

async function twoSteps() {
  const queue = await queueOn({ text: numbered(30), "far/away": "1\n" });
  const a = await queue.member("a", { text: numbered(30, { 2: "a" }) });
  const b = await queue.member("b", { text: numbered(30, { 25: "b" }), "dir/new": "b\n" });
  const { steps } = await queue.build(queue.base, [a, b]);
  return { ...queue, a, b, first: steps[0], second: steps[1] };
}

test("the check reads no blob, no untouched folder and nothing between the ends of the chain", async () => {
  const { repo, mirror, base, a, b, first, second } = await twoSteps();
  const reads = new Set();
  const read = (oid) => reads.add(oid) && mirror.objects.read(oid);
  await checkChain({ read }, base, [a, b], [first, second], "merge");
  const needed = [base, `${base}^{tree}`, second.commit, `${second.commit}^{tree}`, `${second.commit}:dir`];
  expect(reads).toEqual(new Set(needed.map((name) => repo.tip(name))));
});

test("a chain that was tampered with is refused, and the fault named", async () => {
  const { repo, mirror, base, commit, a, b, first, second } = await twoSteps();
  const genuine = { onto: base, members: [a, b], steps: [first, second], style: "merge" };
  const withSecond = (fields) => ({ steps: [first, { ...second, ...fields }] });
  const rewritten = (from, to) => {
    const text = `${repo.git(["cat-file", "commit", second.commit]).replace(from, to)}\n`;
    return withSecond({ commit: repo.git(["hash-object", "-w", "-t", "commit", "--stdin"], text) });
  };
  const withFiles = (files) => rewritten(/(?<=^tree )\w+/, repo.tip(`${commit(second.commit, files)}^{tree}`));
  const blob = repo.tip(`${base}:far/away`);

  for (const [tampering, fault] of [
    [withFiles({ "far/away": "2\n" }), "the commit for b"],
    [withFiles({ "dir/new": null }), "the commit for b"],
    [withFiles({ "dir/new": { mode: "100755", content: "b\n" } }), "the commit for b"],
    [rewritten(first.commit, base), "the commit for b"],
    [rewritten("Title", "Other"), "the commit for b"],
    [rewritten("1800000000", "1800000001"), "the commit for b"],
    [withSecond({ merged: { text: blob } }), "the commit for b"],
    [withSecond({ merged: {} }), 'b names no merged text for "text"'],
    [withSecond({ merged: { text: "0".repeat(41) } }), 'b names no merged text for "text"'],
    [withSecond({ merged: { ...second.merged, "dir/new": blob } }), 'b needs no merged text for "dir/new"'],
    [{ steps: [second, first] }, "the step for a names b"],
    [{ steps: [first] }, "1 commit for 2 changes"],
    [{ style: "squash" }, "the commit for a"],
    [{ onto: commit(base, { other: "" }) }, "the commit for a"],
    [{ members: [a, { ...b, guarded: new Set(["text"]) }] }, 'b conflicts at "text"'],
    [{ members: [a, { ...a, id: "b" }] }, "b shares commits with a"],
    [{ onto: a.change.candidate }, "a changes nothing"],
  ]) {
    const { onto, members, steps, style } = { ...genuine, ...tampering };
    await expect(checkChain(mirror.objects, onto, members, steps, style)).rejects.toMatchObject({
      code: "not_verified",
      message: expect.stringContaining(fault),
    });
  }
});
