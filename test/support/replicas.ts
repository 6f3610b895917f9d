import { onTestFinished } from "vitest";
import { startApi } from "../../src/api/start.ts";
import { GateClient } from "../../src/client/client.ts";
import { Home } from "../../src/home/home.ts";
import { eventually, spawnGate } from "./processes.ts";
import { REPOSITORY } from "./world.ts";

/** The lines that a process has logged with this message. */
export const logged = ({ output }, message) =>
  output.stderr
    .split("\n")
    .slice(0, -1)
    .filter((line) => line.includes(`"msg":"${message}"`))
    .map((line) => JSON.parse(line));

export const hasLogged = (gate, message, times = 1) =>
  eventually(
    () => logged(gate, message)[times - 1],
    () => `never logged "${message}": ${gate.output.stderr}`,
  );

/** One side of a gate, as a real process. The driver may be one that only NODE_PATH finds. */
export const serveOnly = (side, home, options) =>
  spawnGate(["serve", "--home", home, "--only", side, "--listen", "127.0.0.1:0"], {
    env: { NODE_PATH: process.env.NODE_PATH },
    ...options,
  });

/** Another API for a world's gate: `start` it in the test's own process, or `serve` it in a real one. */
export function replicaOf(world, home = world.home) {
  const replica = {
    as: (name) => new GateClient({ url: replica.url, key: world.keys[name] }),
    status: (change, wait) => replica.as("maya").status(change.subject, { wait }),
    attest: async (commit) =>
      (await replica.as("ci").post("evidence", { repository: REPOSITORY, commit, check: "unit", result: "passed" })).id,
    async start() {
      const { url, stop } = await startApi(new Home(home), { listen: "127.0.0.1:0" });
      onTestFinished(stop);
      return Object.assign(replica, { url });
    },
    async serve() {
      const gate = serveOnly("api", home);
      return Object.assign(replica, { gate, url: (await hasLogged(gate, "serving")).url });
    },
  };
  return replica;
}
