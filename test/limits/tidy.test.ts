import { globSync } from "tinyglobby";
import { expect, onTestFinished, test, vi } from "vitest";
import { Repo } from "../support/repo.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

// A minute that passes at once would be sixty collections of garbage at once.
vi.mock("../../src/idle.ts");

test("a running gate repacks both of its mirrors by the clock, and not while it lands a change", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const world = await createWorld();
  await world.lands(await world.ready());
  const find = (pattern, options) => globSync(pattern, { absolute: true, expandDirectories: false, ...options });
  const mirrors = find(`data/**/${REPOSITORY}.git`, { cwd: world.home, onlyDirectories: true });
  const packs = () => mirrors.map((cwd) => find("objects/pack/*.pack", { cwd }).length);
  const blobs = Array.from({ length: 41 }, (_, i) => `blob\ndata <<END\n${i}\nEND\ncheckpoint\n`).join("");
  for (const dir of mirrors) new Repo(dir).git(["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"], blobs);

  await world.lands(await world.ready());
  expect(packs().map((count) => count > 40)).toEqual([true, true]);

  vi.advanceTimersByTime(60_000);
  await expect.poll(() => Math.max(...packs()), { timeout: 45_000 }).toBeLessThan(10);
  await world.lands(await world.ready());
});
