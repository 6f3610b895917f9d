import { chmodSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { privateIn, viewOf } from "../../src/sandbox/view.ts";
import { scratch } from "../support/scratch.ts";

test("what not every account may read is private, such as the secrets of a home among the system's settings", () => {
  const dir = scratch();
  const at = (path) => join(dir, path);
  mkdirSync(at("gate/secrets/promoter"), { recursive: true });
  for (const file of ["hosts", "gate/gate.db", "gate/secrets/promoter/shop.token"]) writeFileSync(at(file), "");
  symlinkSync(at("gate"), at("link"));
  const modes = { hosts: 0o644, gate: 0o755, "gate/gate.db": 0o660, "gate/secrets": 0o755 };
  for (const [path, mode] of Object.entries({ ...modes, "gate/secrets/promoter": 0o711 })) chmodSync(at(path), mode);

  expect(privateIn(dir).sort()).toEqual([at("gate/gate.db"), at("gate/secrets/promoter")]);
});

test("a command is shown nothing private in /etc", () => {
  const { denyRead } = viewOf({ read: [], write: [], hide: [], searchPath: "" });
  expect(denyRead).toEqual(expect.arrayContaining(privateIn(realpathSync("/etc"))));
});
