import { existsSync, readdirSync, renameSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, REPOSITORY } from "../support/world.ts";

const operator =
  (world) =>
  (...args) =>
    world.gate([...args, "--home", world.home]);

test("a backup of a running gate restores, and the promoter lands nothing until the loss is accepted", async () => {
  const world = await createWorld();
  const gate = operator(world);
  const landed = await world.ready();
  await world.lands(landed);
  const change = await world.propose();
  const sha256 = await world.as("ci").uploadArtifact(Buffer.from("a log"));
  await world.attest(change.candidate, { artifacts: [{ name: "log", sha256 }] });
  expect(await gate("backup", "backups/monday.db")).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(join(world.dir, "backups"))).toEqual(["monday.db"]);
  expect(statSync(join(world.dir, "backups/monday.db")).mode & 0o077).toBe(0);

  await world.object(change);
  await world.stop();
  expect(await gate("restore", "backups/monday.db")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("holds a journal already"),
  });
  renameSync(join(world.home, "data"), join(world.dir, "lost"));
  expect(await gate("restore", "backups/monday.db")).toMatchObject({ code: 0, stderr: "" });

  await world.start();
  expect(await world.status(landed)).toMatchObject({ state: "promoted" });
  expect(String(await world.as("maya").artifact(REPOSITORY, sha256))).toBe("a log");
  await world.review(change);
  const { remedy } = await world.held(change, "frozen");
  await world.control("accept_rollback", { lost_head: /accept-rollback (\w+)/.exec(remedy)[1] });
  await world.lands(change);
});

test("a backup replaces no file, needs a journal, and is not restored if it was cut short", async () => {
  const world = await createWorld({}, { start: false });
  const gate = operator(world);
  expect((await gate("backup", "first.db")).stderr).toContain("error[not_found]");
  await world.start();
  await gate("backup", "first.db");
  expect((await gate("backup", "first.db")).stderr).toContain("exists already");

  truncateSync(join(world.dir, "first.db"), 8192);
  expect(await gate("restore", "first.db", "--database", "other.db")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot open"),
  });
  expect(existsSync(join(world.home, "other.db"))).toBe(false);
});
