import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, refused } from "../support/world.ts";
import { Export, land, last } from "./support.ts";

test("a running gate takes up a rotated key, and a leaked one is revoked without voiding what it signed", async () => {
  const world = await createWorld();
  const gateKey = (...args) => world.gate(["gate-key", ...args, "--home", world.home]);
  world.keys.thief = JSON.parse(readFileSync(join(world.home, "secrets/promoter/gate.jwk"), "utf8"));
  await land(world);
  const early = await Export.of(world, "early");
  await world.control("unfreeze");
  expect(await gateKey("revoke", "promoter", "--export", "early")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("rotate"),
  });

  for (const side of ["api", "promoter"]) expect(await gateKey("rotate", side)).toMatchObject({ code: 0 });
  const exported = await Export.of(world);
  expect((await early.verify()).verified).toBe(true);
  for (const side of ["api", "promoter"])
    expect(await gateKey("revoke", side, "--export", "export")).toMatchObject({ code: 0 });
  await land(world);
  await exported.extend();

  expect(await exported.verify()).toMatchObject({ verified: true, targets: [{ promotions: 2 }] });
  expect((await (await fetch(`${world.url}/v1/gate`)).json()).keys).toEqual(exported.trust().keys);
  const states = JSON.parse((await gateKey("list", "--json")).stdout).keys.map(({ state }) => state);
  expect(states).toEqual(["revoked", "current", "revoked", "current"]);

  // The thief can neither sign something new, nor rewrite the past in which the key counted.
  const signsLater = (entries) => void Object.assign(last(entries, "intent"), { signAs: "thief" });
  expect(await exported.faultAfter(signsLater)).toContain("had been revoked");
  const rewritesPast = (entries) => {
    entries.find(({ kind }) => kind === "keys").home_commit = "0".repeat(40);
    for (const entry of entries)
      if (entry.kind === "intent" && entry !== last(entries, "intent")) entry.signAs = "thief";
  };
  expect(await exported.faultAfter(rewritesPast)).toContain("relies on a revoked key");
  await refused(early.verify(), "not_verified");
  await early.extend();
  expect((await early.verify()).verified).toBe(true);
});
