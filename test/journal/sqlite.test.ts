import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/journal/database.ts";
import { takeSlot } from "../../src/journal/slot.ts";
import { scratch } from "../support/scratch.ts";
import { refused } from "../support/world.ts";
import { connect, denial, sqliteDurability, storageBehaviour } from "./behaviour.ts";

const newDatabase = () => join(scratch(), "gate.db");

storageBehaviour(newDatabase);
sqliteDurability(newDatabase);

test.each([
  [0o755, 0o600],
  [0o2770, 0o660],
])("no other user can read the file or its log (folder mode %i)", async (folderMode, mode) => {
  const dir = scratch();
  chmodSync(dir, folderMode);
  await (await connect(join(dir, "gate.db"))).journal.append([denial("a")]);
  expect(["gate.db", "gate.db-wal"].map((file) => statSync(join(dir, file)).mode & 0o777)).toEqual([mode, mode]);
});

test.each([
  ["not a database", (file) => writeFileSync(file, "id: gate\n".repeat(100))],
  ["other tables", (file) => new Sqlite(file).exec("create table orders (id)").close()],
  ["newer version", (file) => new Sqlite(file).exec("create table gate_schema as select 99 as version").close()],
])("a file is refused, and left byte for byte: %s", async (cause, write) => {
  const dir = scratch();
  write(join(dir, "file"));
  const before = readFileSync(join(dir, "file"));
  await expect(openDatabase(dir, "file")).rejects.toThrow(new RegExp(`${dir}/file.*${cause}`));
  expect([readdirSync(dir), readFileSync(join(dir, "file"))]).toEqual([["file"], before]);
});

test.each([
  "mysql://gate:hunter2@127.0.0.1/gate",
  "postgres//gate:hunter2@127.0.0.1/gate",
  "postgres:/gate:hunter2@127.0.0.1/gate",
  "postgres://gate:hunter2#1@127.0.0.1/gate",
  "postgres://localhost:1/hunter2@127.0.0.1/gate",
  "host=127.0.0.1 password=hunter2",
])("a mistyped location is not repeated, and makes no file: %s", async (location) => {
  const dir = scratch();
  const { message, remedy } = await refused(openDatabase(dir, location), "config_invalid");
  expect(message + remedy).not.toContain("hunter2");
  expect(readdirSync(dir)).toEqual([]);
});

test("a slot has one holder, is reused, and is not the same slot in a copy of the home", () => {
  const [dir, copy] = [scratch(), scratch()];
  const [first, second] = [takeSlot(dir), takeSlot(dir)];
  for (const slot of [first, second]) slot.release();
  cpSync(dir, copy, { recursive: true });
  const [again, copied] = [takeSlot(dir), takeSlot(copy)];
  for (const slot of [again, copied]) slot.release();

  expect([first, second, again, copied].map(({ number }) => number)).toEqual([1, 2, 1, 1]);
  expect([again.id === first.id, second.id === first.id, copied.id === first.id]).toEqual([true, false, false]);
});
