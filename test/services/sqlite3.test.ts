import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, denial, headOf, sqliteDurability, storageBehaviour } from "../journal/behaviour.ts";
import { scratch } from "../support/scratch.ts";

try {
  createRequire(import.meta.url).resolve("sqlite3");
} catch {
  throw new Error(
    "sqlite3 is not installed. Run: npm install --prefix DIR sqlite3, and set NODE_PATH=DIR/node_modules",
  );
}

const newDatabase = () => `sqlite3:${join(scratch(), "gate.db")}`;

storageBehaviour(newDatabase);
sqliteDurability(newDatabase);

test("it carries on in a file that the default driver wrote", async () => {
  const file = join(scratch(), "gate.db");
  const first = await connect(file);
  await first.journal.append([denial("a")]);
  await first.db.destroy();

  const { journal, db } = await connect(`sqlite3:${file}`);
  await journal.append([denial("b")]);
  expect([db.client.driverName, headOf(await journal.linesAfter(0)).seq]).toEqual(["sqlite3", 2]);
});
