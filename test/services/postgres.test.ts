import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { lockHead } from "../../src/journal/rows.ts";
import { connect, contentsOf, denial, storageBehaviour } from "../journal/behaviour.ts";
import { replicaBehaviour } from "../journal/replicas.ts";
import { startPostgres } from "../support/postgres.ts";
import { eventually } from "../support/processes.ts";
import { replicaOf } from "../support/replicas.ts";
import { createWorld, GATE_ID, POLICY, REPOSITORY, refused } from "../support/world.ts";

const cluster = await startPostgres();
afterAll(cluster.remove);

describe("storage", () => storageBehaviour(cluster.createDatabase));
describe("replicas", () => replicaBehaviour(cluster.createDatabase));

test("commits are synchronous, whatever the database's default", async () => {
  const location = await cluster.createDatabase();
  await (await connect(location)).db.raw("alter database ?? set synchronous_commit = off", location.split("/").at(-1));
  const { db } = await connect(location);
  expect((await db.raw("show synchronous_commit")).rows).toEqual([{ synchronous_commit: "on" }]);
});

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

test("a bell is heard again after the server restarts", async () => {
  const { database } = await connect(await cluster.createDatabase());
  let rings = 0;
  const [ringer, listener] = [database.bell("a", () => {}), database.bell("b", () => rings++)];
  onTestFinished(() => Promise.all([ringer.close(), listener.close()]));
  await cluster.restart();
  const before = rings;
  await eventually(() => ringer.ring() ?? rings > before + 5);
  expect(rings).toBeGreaterThan(before + 5);
});

test.each([
  ["between statements", () => {}],
  // The header of a message that announces a thousand bytes.
  ["halfway through a statement", (socket) => socket.write(Buffer.from([0x51, 0, 0, 3, 232]))],
])("a writer that pauses %s loses the write lock", async (_, pause) => {
  const location = await cluster.createDatabase();
  const [paused, other] = [await connect(location), await connect(location)];
  const trx = await paused.db.transaction();
  await lockHead(trx);
  const { stream } = (await trx.client.acquireConnection()).connection;
  const ended = once(stream, "close");
  pause(stream);

  expect(await other.journal.append([denial("a")])).toBe("appended");
  await ended;
  await trx.rollback().catch(() => {});
  expect(await paused.journal.append([denial("b")])).toBe("appended");
});

test("the password may come from a file or the environment, and is never shown", async () => {
  const world = await createWorld({}, { start: false });
  const location = await cluster.createDatabase();
  await connect(location);
  const bare = location.replace(`:${cluster.password}`, "");
  const file = join(world.dir, "password");
  writeFileSync(file, `\ufeff${cluster.password}\r\n`);
  const reindex = (env) =>
    world.gate(["database", "reindex", "--home", world.home], { env: { GATE_DATABASE: bare, ...env } });

  expect(await reindex({ GATE_DATABASE_PASSWORD_FILE: file })).toMatchObject({ code: 0 });
  expect(await reindex({ PGPASSWORD: cluster.password })).toMatchObject({ code: 0 });
  const wrong = location.replace(cluster.password, "hunter2");
  const { code, stderr } = await world.gate(["serve", "--home", world.home], { env: { GATE_DATABASE: wrong } });
  expect([code, stderr]).toEqual([1, expect.stringContaining("password authentication failed")]);
  expect(stderr).not.toContain("hunter2");
});

test("a SQLite gate moves to PostgreSQL once it has stopped, carries on there, and is backed up from there", async () => {
  const [world, to] = [await createWorld(), await cluster.createDatabase()];
  const move = () => world.gate(["database", "move", "--to", to, "--home", world.home]);
  await world.lands(await world.ready());
  const change = await world.propose();
  expect(await move()).toMatchObject({ code: 1, stderr: expect.stringContaining("still writing") });

  await world.stop();
  const before = await world.sql(contentsOf);
  const { code, stdout } = await move();
  expect([code, stdout.includes(cluster.password)]).toEqual([0, false]);
  expect(await move()).toMatchObject({ code: 1, stderr: expect.stringContaining("holds a journal already") });
  world.write("gate.yaml", { id: GATE_ID, database: to });
  expect(await world.sql(contentsOf)).toEqual(before);

  await world.start();
  await world.lands(await world.satisfy(change));
  await world.stop();
  await world.gate(["backup", "backup.db", "--home", world.home]);
  expect(await contentsOf((await connect(join(world.dir, "backup.db"))).db)).toEqual(await world.sql(contentsOf));
});

test("a replica whose policy differs from the promoter's says so, and its laxer policy lands nothing", async () => {
  const world = await createWorld({}, { settings: { database: await cluster.createDatabase() } });
  const home = join(world.dir, "elsewhere");
  cpSync(world.home, home, { recursive: true, filter: (path) => !/data|promoter/.test(path.slice(world.home.length)) });
  const lax = { ...POLICY, remote: world.remoteUrl, require: ["correctness"] };
  writeFileSync(join(home, `policy/${REPOSITORY}.yaml`), JSON.stringify(lax));
  const other = await replicaOf(world, home).start();
  const change = await world.propose();
  await world.review(change);

  const drift = await eventually(async () =>
    (await other.status(change)).conditions.find(({ code }) => code === "config_invalid"),
  );
  expect(drift.reason).toContain(`policy/${REPOSITORY}.yaml is not what the promoter last read`);
  expect([await world.blockers(change), world.tip()]).toEqual([["check_missing"], change.base]);
});
