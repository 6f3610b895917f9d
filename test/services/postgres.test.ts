import { afterAll, test } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { eventually } from "../support/processes.ts";
import { createWorld, refused } from "../support/world.ts";

const cluster = await startPostgres();
afterAll(cluster.remove);

test("a gate refuses records while its database is down, loses none, and carries on by itself", async () => {
  const world = await createWorld({}, { settings: { database: await cluster.createDatabase() } });
  await world.lands(await world.ready());
  const change = await world.propose();
  await world.attest(change.candidate);

  await cluster.stop();
  await refused(world.review(change), "storage_unavailable");
  await cluster.start();

  await eventually(() => world.review(change).catch(() => {}));
  await world.lands(change);
});
