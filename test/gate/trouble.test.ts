import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GateError } from "../../src/errors.ts";
import { backOff } from "../../src/promoter/back-off.ts";
import { troubleFrom } from "../../src/promoter/trouble.ts";
import { eventually } from "../support/processes.ts";
import { createWorld } from "../support/world.ts";

test.for([
  [new GateError("remote_unavailable", "No route.", "Wait."), "remote_unavailable"],
  [new GateError("config_invalid", "No token.", "Add one."), "config_invalid"],
  [new GateError("git_failed", "git index-pack: No space left on device", "Try again."), "storage_unavailable"],
  [new Error("ENOSPC: no space left on device, write"), "storage_unavailable"],
  [new TypeError("x is not a function"), "internal_error"],
])("%s is reported as %s", ([error, code]) => {
  expect(troubleFrom(error).code).toBe(code);
});

test("a database that will not take the change pack is not blamed on the remote, and nothing is lost", async () => {
  const world = await createWorld();
  await world.sql((db) => db.raw("create trigger brim before insert on blobs begin select raise(fail, 'full'); end"));
  const change = await world.ready();
  await world.held(change, "storage_unavailable");
  expect((await world.status(change)).waiting_on).toEqual(["operator"]);
  await world.sql((db) => db.raw("drop trigger brim"));
  await world.lands(change);
});

test("the wait starts below a second, grows with the trouble's age, and is not served twice for one push", () => {
  const lost = () => ({ code: "remote_unavailable", reason: "No answer.", remedy: "Wait." });
  const first = backOff(undefined, lost(), 1000);
  const givenUp = backOff(first, first.trouble, 1250);
  const waitAt = (now) => backOff(givenUp, lost(), now).retryAt - now;
  expect([first.retryAt, givenUp.retryAt]).toEqual([1250, 1250]);
  expect([1300, 9000, 900_000].map(waitAt)).toEqual([250, 2000, 30_000]);
});

test("pushes that get no answer are each given up before the next, stay reported, and end in one landing", async () => {
  const world = await createWorld();
  const hook = join(world.remote.dir, "hooks", "pre-receive");
  mkdirSync(join(hook, ".."), { recursive: true });
  writeFileSync(hook, "#!/bin/sh\nkill -9 $PPID\n", { mode: 0o755 });
  const change = await world.ready();
  const story = async () =>
    (await world.journal())
      .filter(({ kind }) => ["intent", "abandonment", "receipt", "trouble"].includes(kind))
      .map(({ kind, trouble }) => (kind === "trouble" ? (trouble?.code ?? "well") : kind))
      .join(" ");
  await eventually(async () => (await story()).split("abandonment").length > 3, story);
  rmSync(hook);
  await world.lands(change);
  await expect
    .poll(story, { timeout: 30_000 })
    .toMatch(/^(intent (remote_unavailable )?abandonment )+intent receipt well$/);
});
