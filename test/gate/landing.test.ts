import { expect, test } from "vitest";
import { MAIN } from "../support/repo.ts";
import { createWorld } from "../support/world.ts";

test("a change lands once it is tested and reviewed, and only the target moves", async () => {
  const world = await createWorld();
  const change = await world.propose();
  const otherRefs = () =>
    world.remote
      .git(["for-each-ref"])
      .split("\n")
      .filter((line) => !line.endsWith(MAIN));
  const before = otherRefs();
  expect(await world.status(change)).toMatchObject({ state: "waiting", waiting_on: ["runner", "reviewer"] });

  await world.satisfy(change);

  expect(await world.lands(change)).toBe(change.candidate);
  expect(otherRefs()).toEqual(before);
});
