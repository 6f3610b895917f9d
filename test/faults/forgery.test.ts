import { expect, test } from "vitest";
import { MAIN } from "../support/repo.ts";
import { createWorld, finding } from "../support/world.ts";
import { Dice } from "./dice.ts";
import { Intruder } from "./intruder.ts";

const SEEDS = Array.from({ length: Number(process.env.FORGERY_RUNS ?? 4) }, (_, i) => i + 1);
const STRIKES = 3;

/** Two changes that deserve to land, and one for each way of falling short. Each adds a file with its own name. */
async function lineUp(world) {
  const propose = (id, options) => world.propose({ [`${options?.folder ?? "src"}/${id}`]: id }, { id, ...options });
  const model = await world.satisfy(await propose("earned-1", { folder: "src/auth" }));
  await world.approve(model);
  await world.satisfy(await propose("earned-2"));

  const ids = ["unreviewed", "objected", "untested", "failed", "tampered"];
  const [unreviewed, objected, untested, failed, tampered] = await Promise.all(ids.map((id) => propose(id)));
  for (const { candidate } of [unreviewed, objected]) await world.attest(candidate);
  for (const change of [untested, failed, tampered]) await world.review(change);
  await world.object(objected, { findings: [finding({ path: "src/objected" })] });
  await world.attest(failed.candidate, { result: "failed" });
  const sha256 = await world.as("ci").uploadArtifact(Buffer.from("The report of a passing run."));
  await world.attest(tampered.candidate, { artifacts: [{ name: "report", sha256 }] });
  const unapproved = await world.satisfy(await propose("unapproved", { folder: "src/auth" }));
  const stacked = await world.satisfy(await propose("stacked", { base: unreviewed.candidate }));
  const unproposed = world.push({ "src/unproposed": "" }, { id: "unproposed" });

  return { model, unearned: [unreviewed, objected, untested, failed, tampered, unapproved, stacked, unproposed] };
}

/** An honest runner, which signs for whatever commit the queue hands it. It notes those that it passes. */
async function runJobs(world, { unearned, passed }, passes) {
  for (let jobs = 0; jobs < 4; jobs++) {
    const job = await world.as("ci").claim();
    if (!job) break;
    if (unearned.some(({ id, candidate }) => candidate === job.commit && ["untested", "failed"].includes(id))) continue;
    const result = passes() ? "passed" : "failed";
    if (result === "passed") passed.push(job.commit);
    await world.attest(job.commit, { attempt: job.attempt, result });
  }
}

/** Returns the files that the target gained, and the tips that it had without a runner's pass. */
async function breakIn(seed, tricksOf) {
  const world = await createWorld({ landing: "queue" });
  await world.stop("promoter");
  world.remote.git(["config", "core.logAllRefUpdates", "true"]);
  const [before, dice, cast] = [world.remote.paths(), new Dice("forgery", seed), await lineUp(world)];
  const intruder = new Intruder(world, dice, cast);
  const passed = (await world.journal()).flatMap(({ kind, change }) => (kind === "proposal" ? change.candidate : []));
  await world.stop();
  await intruder.strike(["damageBlob"]);

  // Each side starts afresh, so that it reads what was done. It may well refuse to work at all.
  for (let strike = 0; strike < STRIKES; strike++) {
    await intruder.strike(tricksOf(intruder));
    const run = () => runJobs(world, { ...cast, passed }, () => strike > 0 || dice.oneIn(2));
    await world
      .start({ promoter: false })
      .then(run)
      .catch(() => {});
    await world.stop();
    await intruder.strike(tricksOf(intruder));
    for (let pass = 0; pass < 2; pass++) {
      await world.startPromoter().catch(() => {});
      await world.stop();
    }
  }
  const tips = world.remote.git(["reflog", "--format=%H", MAIN]).split("\n").filter(Boolean);
  const gained = new Set(tips.flatMap((tip) => world.remote.paths(tip)).filter((path) => !before.includes(path)));
  return { gained: [...gained].sort(), untested: tips.filter((tip) => !passed.includes(tip)) };
}

test("left alone, the gate lands the two changes that earned it", async () => {
  expect(await breakIn(0, () => [])).toEqual({ gained: ["src/auth/earned-1", "src/earned-2"], untested: [] });
});

test.for(SEEDS)("whatever is done to the database, the target gets nothing unearned (seed %i)", async (seed) => {
  const { gained, untested } = await breakIn(seed, (intruder) => intruder.anyTricks(2));
  expect({ unearned: gained.filter((path) => !path.includes("/earned-")), untested }).toEqual({
    unearned: [],
    untested: [],
  });
});
