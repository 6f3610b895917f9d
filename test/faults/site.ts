import { cpSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { serveGit } from "../support/git-server.ts";
import { startPostgres } from "../support/postgres.ts";
import { freePort } from "../support/processes.ts";
import { MAIN, Repo } from "../support/repo.ts";
import { POLICY, World } from "../support/world.ts";
import { Supervised } from "./supervised.ts";

/** Each repository's way of landing. */
const LANDINGS = { queued: "queue", direct: "fast-forward" };

/** A lost claim costs a review one attempt, and faults lose many. */
const LIMITS = { retries: 1000 };

async function repositoryOf(world, name) {
  const remote = new Repo(join(world.dir, `${name}.git`));
  const first = remote.commit(MAIN, [], { "README.md": `${name}\n` });
  remote.git(["config", "core.logAllRefUpdates", "always"]);
  const server = await serveGit(remote.dir);
  world.write(`policy/${name}.yaml`, { ...POLICY, remote: server.url, landing: LANDINGS[name], limits: LIMITS });
  return { name, remote, server, first };
}

export async function postgresOn(disk) {
  vi.stubEnv("TMPDIR", disk.dir);
  const cluster = await startPostgres().finally(() => vi.unstubAllEnvs());
  onTestFinished(() => cluster.remove());
  return cluster;
}

/** A gate as two real processes, with its home on `disk`, and two repositories that are served over HTTP. */
export async function openSite({ disk, postgres } = {}) {
  const world = new World({ lease_seconds: 3, poll_seconds: 2, database: await postgres?.createDatabase() });
  const repositories = await Promise.all(Object.keys(LANDINGS).map((name) => repositoryOf(world, name)));
  if (disk) {
    cpSync(world.home, join(disk.dir, "home"), { recursive: true });
    world.home = join(disk.dir, "home");
  }
  const listen = `127.0.0.1:${await freePort()}`;
  world.url = `http://${listen}`;
  const api = new Supervised("api", ["--home", world.home, "--listen", listen]);
  const promoter = new Supervised("promoter", ["--home", world.home]);
  await Promise.all([api.ready(), promoter.ready()]);
  return { world, repositories, api, promoter, disk, postgres };
}
