import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readReports } from "../../src/reports/read.ts";
import { folderOf } from "./support.ts";

const CART = `describe("cart", () => {
  it("adds", () => {});
  it("rounds £ <up>", () => { throw new Error("\\x1b[31moff by one"); });
  it.skip("refunds", () => {});
});`;
const BROKEN = 'import "./missing.mjs";';

function reportOf(args, files) {
  const cwd = folderOf(files);
  spawnSync(process.execPath, args, { cwd, env: { PATH: process.env.PATH } });
  return readReports(["junit.xml"], cwd);
}

test("vitest", async () => {
  const vitest = join(import.meta.dirname, "../../node_modules/vitest/vitest.mjs");
  const args = [vitest, "run", "--globals", "--reporter=junit", "--outputFile=junit.xml"];
  const reports = await reportOf(args, { "cart.test.mjs": CART, "broken.test.mjs": BROKEN });
  expect(reports).toMatchObject({ tests: { total: 4, failed: 2, skipped: 1 }, problems: [] });
  expect(reports.failed_tests.sort()).toEqual(["broken.test.mjs", "cart.test.mjs > cart > rounds £ <up>"]);
});

test("node --test, whose names hold the checkout's path", async () => {
  const args = ["--test", "--test-reporter=junit", "--test-reporter-destination=junit.xml"];
  const files = { "cart.test.mjs": `import { describe, it } from "node:test";${CART}`, "broken.test.mjs": BROKEN };
  const reports = await reportOf(args, files);
  expect(reports).toMatchObject({ tests: { total: 4, failed: 2, skipped: 1 }, problems: [] });
  expect(reports.failed_tests).toEqual([expect.stringMatching(/ broken.test.mjs$/), expect.stringMatching(/£ <up>$/)]);
});

test("jest, as jest-junit wrote it", async () => {
  const reports = await readReports(["jest.xml"], join(import.meta.dirname, "../fixtures/reports"));
  expect(reports.tests).toEqual({ total: 6, failed: 3, skipped: 1 });
  expect(reports.failed_tests).toContain("cart > cart rounds £ <up>");
});
