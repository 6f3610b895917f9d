import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { createWorld, REPOSITORY, refused } from "../support/world.ts";
import { Export, land } from "./support.ts";

async function citing(world, text) {
  return { artifacts: [{ name: "log.txt", sha256: await world.as("ci").uploadArtifact(Buffer.from(text)) }] };
}

const restartWith = async (world, settings) => {
  await world.stop("api");
  world.write("gate.yaml", { id: "test-gate", ...settings });
  await world.start({ promoter: false });
};

const held = (world) =>
  world.sql((db) => db("blob_parts").where({ kind: "artifact" }).pluck("bytes")).then((all) => all.map(String).sort());

test("old artifacts expire, but none that open work relies on, and history still verifies", async () => {
  const world = await createWorld({ landing: "queue" });
  const queued = await world.propose({ "src/queued.ts": "x\n" });
  const landed = await world.propose();
  const old = await citing(world, "of a landed change");
  await world.attest(landed.candidate, old);
  await world.review(landed, await citing(world, "raw review of a landed change"));
  await world.lands(landed);
  await land(world);
  await citing(world, "never cited");
  const open = await world.propose({ "src/open.ts": "x\n" });
  await world.attest(open.candidate, await citing(world, "of an open change"));
  await world.satisfy(queued);
  const job = await world.as("ci").claim({ wait: 20 });
  await world.stop("promoter");
  await world.attest(job.commit, await citing(world, "of a live run"));

  await restartWith(world, { retention_days: 1e-9 });
  await eventually(async () => (await held(world)).length <= 2);
  await restartWith(world, {});
  expect(await held(world)).toEqual(["of a live run", "of an open change"]);
  await refused(world.as("maya").artifact(REPOSITORY, old.artifacts[0].sha256), "not_found");
  await world.startPromoter();
  await world.lands(queued);
  expect(await (await Export.of(world)).verify()).toMatchObject({ verified: true, targets: [{ promotions: 3 }] });
});

test("an artifact's age is counted from when it was last stored or cited", async () => {
  const world = await createWorld();
  await world.attest("1".repeat(40), await citing(world, "cited today"));
  await citing(world, "forgotten");
  await world.sql((db) => db("blobs").update({ stored_at: "2020-01-01T00:00:00.000Z" }));
  await citing(world, "stored today");

  await restartWith(world, {});
  await eventually(async () => !(await held(world)).includes("forgotten"));
  expect(await held(world)).toEqual(["cited today", "stored today"]);
});
