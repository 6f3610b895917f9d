import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { existingReports } from "../../src/reports/find.ts";
import { readReports } from "../../src/reports/read.ts";
import { failing, folderOf, passing, suite } from "./support.ts";

const green = suite(passing());

test("shards add up, each once, and each must pass on its own", async () => {
  const dir = folderOf({ "out/1.xml": green, "out/.deep/2.xml": suite(failing()), "out/3.xml": suite("") });
  const reports = await readReports(["out/**/*.xml", "./out/1.xml", "lint/*.sarif"], dir);
  expect(reports.tests).toEqual({ total: 2, failed: 1, skipped: 0 });
  expect(reports.problems).toEqual(["lint/*.sarif matches no file", "out/3.xml ran no test"]);
  expect(reports.files.map((file) => file.name)).toEqual(["out/.deep/2.xml", "out/3.xml", "./out/1.xml"]);
});

test("a file's own name is not a pattern, and may be absolute", async () => {
  const dir = folderOf({ "[id] (1).xml": green });
  const reports = await readReports([join(dir, "[id] (1).xml")], dir);
  expect(reports).toMatchObject({ problems: [], files: [{ name: "[id] (1).xml" }] });
});

test("only what the command wrote counts", async () => {
  const dir = folderOf({ "old.xml": green, "again.xml": green });
  utimesSync(join(dir, "again.xml"), 1, 1);
  const before = await existingReports(["*.xml"], dir);
  folderOf({ "again.xml": green }, dir);
  const reports = await readReports(["*.xml", "old.xml"], dir, { before });
  expect(reports.files.map((file) => file.name)).toEqual(["again.xml"]);
  expect(reports.problems).toEqual(["old.xml matches only what was there before the command ran"]);
});

test.each([
  ["../secret.xml", "leads out"],
  ["{..,none}/*.xml", "leads out|matches no file"],
  ["link.xml", "leads out"],
  ["up/secret.xml", "leads out"],
  ["up/*.xml", "leads out|matches no file"],
  ["pipe.xml", "is not a regular file"],
  ["huge.xml", "is too large"],
  [".", "is a folder"],
])("in an untrusted checkout, %s is not read", async (pattern, problem) => {
  const outside = folderOf({ "secret.xml": green, "checkout/huge.xml": "" });
  const dir = join(outside, "checkout");
  symlinkSync("../secret.xml", join(dir, "link.xml"));
  symlinkSync("..", join(dir, "up"));
  execFileSync("mkfifo", [join(dir, "pipe.xml")]);
  truncateSync(join(dir, "huge.xml"), LIMITS.reportBytes + 1);
  const reports = await readReports([pattern], dir, { confined: true });
  expect(reports).toEqual({ problems: [expect.stringMatching(problem)], failed_tests: [], files: [] });
});
