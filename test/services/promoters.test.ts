import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { eventually } from "../support/processes.ts";
import { hasLogged, logged, serveOnly } from "../support/replicas.ts";
import { createWorld } from "../support/world.ts";

const cluster = await startPostgres();
afterAll(cluster.remove);

/** Two promoters in one home, the first of which leads. */
async function doubled() {
  const world = await createWorld(
    {},
    { settings: { database: await cluster.createDatabase() }, http: true, start: false },
  );
  await world.start({ promoter: false });
  const leader = serveOnly("promoter", world.home);
  await hasLogged(leader, "leading");
  const follower = serveOnly("promoter", world.home);
  await eventually(() => existsSync(join(world.home, "data/promoter/2.alive")));
  return { world, leader, follower };
}

const count = async (world, kind) => (await world.journal()).filter((entry) => entry.kind === kind).length;

test.each(["SIGTERM", "SIGKILL"])("only the leader lands, and the other takes over after %s", async (signal) => {
  const { world, leader, follower } = await doubled();
  await world.lands(await world.ready());
  expect(logged(follower, "leading")).toEqual([]);

  await leader.kill(signal);
  await world.lands(await world.ready());
  expect([await count(world, "intent"), await count(world, "receipt"), await count(world, "move")]).toEqual([2, 2, 1]);
});

test.each([
  ["with its git, and the change is withdrawn", (leader) => leader.kill("SIGSTOP"), "withdraw"],
  ["while its git runs on, and the change is objected to", (leader) => process.kill(leader.pid, "SIGSTOP"), "object"],
])("a leader that pauses between intent and push lands nothing: %s", async (_, pause, act) => {
  const { world, leader, follower } = await doubled();
  const { server } = world;
  const change = await world.propose();
  await new Promise((paused) => {
    server.beforeReply = () => {
      if (!server.requests.at(-1).url.endsWith("service=git-receive-pack")) return;
      server.beforeReply = undefined;
      pause(leader);
      paused();
    };
    world.satisfy(change);
  });
  // Or the new leader would land it, as it may.
  await world.control("freeze");
  expect(await count(world, "abandonment")).toBe(0);
  await hasLogged(follower, "leading");
  await eventually(() => count(world, "abandonment"));
  await world[act](change);
  await world.control("unfreeze");

  leader.kill("SIGCONT");
  await follower.kill("SIGTERM");
  await hasLogged(leader, "leading", 2);
  const next = await world.ready({ "next.txt": "next" }, { base: change.base });
  expect(await world.lands(next)).toBe(next.candidate);
  expect([await count(world, "receipt"), await count(world, "move")]).toEqual([1, 1]);
});
