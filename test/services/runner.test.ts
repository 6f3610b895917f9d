import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, spawnGate } from "../support/processes.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

test.each([
  [true, ["README.md"]],
  [false, ["README.md", "key", "home", "clone"]],
])("with sandbox: %s, candidate code can read %j", async (sandbox, readable) => {
  const world = await createWorld({ checks: { unit: { runners: ["ci"], run: "sh test.sh" } } });
  const env = world.envOf("ci");
  const dir = join(world.dir, "clones");
  const files = {
    "README.md": "README.md",
    key: env.GATE_KEY,
    home: join(world.home, "gate.yaml"),
    clone: join(dir, `${REPOSITORY}.git/HEAD`),
  };
  const tries = Object.entries(files).map(([name, path]) => `grep -qs . ${path} && echo ${name}`);
  const change = await world.propose({ "test.sh": [...tries, "git diff --quiet HEAD"].join("\n") });
  const paths = ["--dir", dir, "--read", world.dir, "--hide", world.home];
  const runner = spawnGate(["runner", ...paths, ...(sandbox ? [] : ["--no-sandbox"])], { env });

  const client = world.as("ci");
  const recorded = async () => (await client.evidence(REPOSITORY, change.candidate)).evidence[0];
  const { payload } = await eventually(recorded, () => runner.output.stderr);
  expect(payload).toMatchObject({ result: "passed", sandbox });
  expect(`${await client.artifact(REPOSITORY, payload.artifacts[0].sha256)}`.trim().split("\n")).toEqual(readable);
  expect((await runner.kill("SIGTERM")).code).toBe(0);
});
