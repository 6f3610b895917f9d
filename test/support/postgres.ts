import { execFile, execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./processes.ts";

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = "/usr/lib/postgresql";

function programsFolder() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [...process.env.PATH.split(delimiter), ...versions.map((version) => join(DEBIAN, version, "bin"))];
  const found = folders.find((folder) => existsSync(join(folder, "initdb")));
  if (!found) throw new Error("PostgreSQL is not installed. On Debian: apt-get install postgresql");
  return found;
}

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "nobody"])));
  return { uid, gid };
}

/**
 * Starts a cluster of its own, on loopback, in a temporary folder. Whoever starts it calls `remove`.
 * `createDatabase()` gives the URL of a new, empty database, password included.
 * `stop()` and `restart()` are a crash, or with "fast" an orderly shutdown.
 */
export async function startPostgres() {
  const [programs, owner, port] = [programsFolder(), account(), await freePort()];
  const dir = mkdtempSync(join(tmpdir(), "gate-postgres-"));
  const [data, password] = [join(dir, "data"), randomUUID()];
  if (owner.uid) chownSync(dir, owner.uid, owner.gid);
  const run = (program, ...args) =>
    promisify(execFile)(join(programs, program), ["-D", data, ...args], { ...owner, cwd: dir, env: { LC_ALL: "C" } });
  const urlOf = (database) => `postgres://gate:${password}@127.0.0.1:${port}/${database}`;
  // Only the server is ever killed, never the machine, so nothing is lost without fsync, and restarts are quick.
  const settings = `-p ${port} -h 127.0.0.1 -k ${dir} -c shared_buffers=32MB -c fsync=off`;
  let databases = 0;

  const cluster = {
    password,
    start: () => run("pg_ctl", "start", "--wait", "-l", join(dir, "log"), "-o", settings),
    stop: (mode = "immediate") => run("pg_ctl", "stop", "--wait", "-m", mode),
    async restart(mode) {
      await cluster.stop(mode);
      await cluster.start();
    },
    async createDatabase() {
      const [name, client] = [`gate_${++databases}`, new pg.Client(urlOf("postgres"))];
      await client.connect();
      await client.query(`create database ${name}`).finally(() => client.end());
      return urlOf(name);
    },
    async remove() {
      if (existsSync(join(data, "postmaster.pid"))) await cluster.stop();
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  writeFileSync(join(dir, "password"), password, { mode: 0o644 });
  await run("initdb", "-U", "gate", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync");
  await cluster.start();
  return cluster;
}
