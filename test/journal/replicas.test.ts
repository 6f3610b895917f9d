import { expect, test } from "vitest";
import { serveGit } from "../support/git-server.ts";
import { eventually } from "../support/processes.ts";
import { createWorld, POLICY } from "../support/world.ts";
import { replicaBehaviour } from "./replicas.ts";

replicaBehaviour(() => "data/gate.db");

test("a remote that hangs delays no other repository", async () => {
  const world = await createWorld();
  const slow = await serveGit(world.remote.dir);
  slow.fault = "hang";
  world.write("policy/archive.yaml", { ...POLICY, remote: slow.url, target: "refs/heads/archive" });
  await eventually(() => slow.requests.length > 0);

  const change = await world.ready();
  expect(await world.lands(change)).toBe(change.candidate);
  slow.stop();
});
