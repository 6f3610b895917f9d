import { expect, test } from "vitest";
import { ofKind } from "../../src/journal/entries.ts";
import { Crowd } from "./crowd.ts";
import { fillableDisk } from "./disk.ts";
import { Mischief } from "./mischief.ts";
import { aftermathOf, brokenPromises, landingsIn } from "./promises.ts";
import { openSite, postgresOn } from "./site.ts";

/** The defaults make the short run. docs/faults.md has the long one. */
const { FAULT_SEED = 1, FAULT_RUNS = 1, FAULT_KILLS = 12 } = process.env;
const SEEDS = Array.from({ length: Number(FAULT_RUNS) }, (_, i) => Number(FAULT_SEED) + i);
const DRAIN_SECONDS = 120;

function figuresOf({ entries, targets, acknowledged, requests }) {
  return {
    acknowledged: acknowledged.size,
    changes: requests.length,
    landed: landingsIn(entries).length,
    tips: targets.flatMap(({ tips }) => tips).length,
    abandoned: ofKind(entries, "abandonment").length,
    ejected: ofKind(entries, "ejection").length,
  };
}

async function ordeal(database, seed) {
  const disk = fillableDisk();
  const site = await openSite({ disk, postgres: database === "PostgreSQL" ? await postgresOn(disk) : undefined });
  const crowd = new Crowd(site, seed);
  const mischief = new Mischief(site, crowd, seed);

  await mischief.run(Number(FAULT_KILLS));
  await crowd.finish(DRAIN_SECONDS);
  await site.api.ready();

  const aftermath = await aftermathOf(site, crowd);
  const [{ kills, faults }, { resent }, figures] = [mischief, crowd, figuresOf(aftermath)];
  console.log(JSON.stringify({ database, seed, disk: disk.kind, kills, ...figures, faults, resent }));
  expect(brokenPromises(aftermath)).toEqual({});
  expect(figures.landed).toBeGreaterThan(0);
}

export function testUnderFaults(database) {
  const timeout = (2 * DRAIN_SECONDS + 10 * Number(FAULT_KILLS)) * 1000;
  test.for(SEEDS)(`on ${database} the promises hold under faults, with seed %i`, { timeout }, (seed) =>
    ordeal(database, seed),
  );
}
