import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { maintain } from "../../src/git/maintenance.ts";
import { mirrored } from "../support/mirrored.ts";

const LONG_AGO = new Date(2020, 0);
const packsOf = ({ git }) =>
  readdirSync(join(git.dir, "objects/pack")).map((name) => join(git.dir, "objects/pack", name));

async function pileUp({ git }, word = "some") {
  const input = Array.from({ length: 41 }, (_, i) => `blob\ndata <<END\n${word} ${i}\nEND\ncheckpoint\n`).join("");
  await git.run(["fast-import", "--quiet"], { input, config: { "fastimport.unpackLimit": "0" } });
}

test("a tidy mirror costs no process", async () => {
  const { mirror, candidate } = await mirrored("path");
  await candidate();
  const start = vi.spyOn(mirror.git, "start");
  await maintain(mirror, []);
  expect(start).not.toHaveBeenCalled();
});

test("piled-up packs are merged beside a fetch, and nothing is lost", async () => {
  const { mirror, candidate } = await mirrored("path");
  const before = await candidate("before");
  await pileUp(mirror);
  const leftover = join(mirror.git.dir, "objects/pack/tmp_pack_1");
  writeFileSync(leftover, "");
  utimesSync(leftover, LONG_AGO, LONG_AGO);

  const [during] = await Promise.all([candidate("during"), maintain(mirror, [])]);

  expect(packsOf(mirror).filter((name) => name.endsWith(".pack")).length).toBeLessThan(4);
  expect(packsOf(mirror)).not.toContain(leftover);
  expect((await mirror.git.run(["fsck", before, during])).code).toBe(0);
  expect(readdirSync(join(mirror.git.dir, "objects/info/commit-graphs"))).toContain("commit-graph-chain");
});

test("pruning drops only what is both old and unwanted", async () => {
  const { mirror, base, candidate } = await mirrored("path");
  const [kept, abandoned] = [await candidate("kept"), await candidate("abandoned")];
  await pileUp(mirror);
  await maintain(mirror, []);
  for (const file of [...packsOf(mirror), join(mirror.git.dir, "last-pruned")]) utimesSync(file, LONG_AGO, LONG_AGO);
  const recent = await candidate("recent");
  await mirror.objects.info(abandoned);
  await pileUp(mirror, "more");

  await maintain(mirror, [kept, "1".repeat(40)]);

  expect(await mirror.objects.info(abandoned)).toBeUndefined();
  expect((await mirror.git.run(["fsck", base, kept, recent])).code).toBe(0);
});
