import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportTo } from "../../src/audit/export.ts";
import { openPack } from "../../src/packs/open.ts";
import { createWorld, refused } from "../support/world.ts";
import { Export, land } from "./support.ts";

test("an export is the stored lines, holds no file contents, and is for operators only", async () => {
  const world = await createWorld();
  const change = await land(world, { "src/secret.ts": "a trade secret\n" });
  const exported = await Export.of(world);

  const stored = await world.sql((db) => db("journal").orderBy("seq").pluck("line"));
  expect(exported.lines()).toEqual(stored.slice(0, exported.lines().length));
  const pack = await openPack(readFileSync(exported.folder.packFiles()[0]));
  await refused(pack.read(world.remote.tip(`${change.candidate}:src/secret.ts`)), "object_invalid");
  await refused(exportTo(world.as("rita"), join(world.dir, "other")), "not_permitted");
  for (const call of [{ path: "/v1/audit/journal" }, { method: "POST", path: "/v1/audit/packs" }])
    await refused(world.as("rita").bytes(call), "not_permitted");
});

test("a later export extends an earlier one, and mends what an interruption left", async () => {
  const world = await createWorld();
  await land(world);
  const exported = await Export.of(world);
  await land(world);

  // The gate goes away after it has sent the lines, and before the packs.
  const client = world.as("maya");
  const failing = {
    json: (call) => client.json(call),
    stream: (call) => (call.method === "POST" ? Promise.reject(new Error("gone")) : client.stream(call)),
  };
  await expect(exportTo(failing, exported.folder.dir)).rejects.toThrow("gone");
  expect((await exported.verify()).targets).toMatchObject([{ promotions: 1 }]);

  const [next, torn] = (await Export.of(world, "whole")).lines().slice(exported.lines().length);
  appendFileSync(exported.folder.journal, `${next}\n${torn.slice(0, 50)}`);
  expect((await refused(exported.verify(), "not_verified")).remedy).toContain("interrupted");
  expect(await exported.extend()).toMatchObject({ packs: 1, missing_packs: [] });
  expect((await exported.verify()).targets).toMatchObject([{ promotions: 2 }]);
  expect(readdirSync(exported.folder.dir).sort()).toEqual(["head.jws", "journal.jsonl", "packs"]);

  rmSync(exported.folder.packs, { recursive: true });
  await world.sql((db) => db("blob_parts").delete());
  const { code, stderr } = await world.gate(["audit", "export", "--out", "export"], { as: "maya" });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("lost 2 change packs") });
});

test("a database that was rolled back extends no export, and lands nothing until an operator accepts that", async () => {
  const world = await createWorld();
  const [data, backup] = [join(world.home, "data"), join(world.dir, "backup")];
  await world.stop();
  cpSync(data, backup, { recursive: true, filter: (file) => !file.endsWith(".sock") });
  await world.start();
  await world.object(await world.propose({ "src/ledger.ts": "bad\n" }));
  const exported = await Export.of(world);
  const lines = exported.lines();
  await world.stop("promoter");
  await world.startPromoter();
  await world.stop();
  rmSync(data, { recursive: true });
  cpSync(backup, data, { recursive: true });
  await world.start();

  expect((await refused(exported.extend(), "not_verified")).message).toContain("does not extend");
  const change = await world.ready();
  const [hash] = /[0-9a-f]{64}/.exec((await world.held(change, "frozen")).remedy);
  const accept = (as) => world.gate(["accept-rollback", hash, "--reason", "Restored."], { as });
  expect(await accept("ada")).toMatchObject({ code: 1 });
  expect(await accept("maya")).toMatchObject({ code: 0 });
  await world.lands(change);

  expect((await refused(exported.extend(), "not_verified")).message).toContain("does not extend");
  expect(exported.lines()).toEqual(lines);
  expect(await (await Export.of(world, "new")).verify()).toMatchObject({
    verified: true,
    notices: [{ kind: "rollback" }],
  });
});
