import { expect, test } from "vitest";
import { resultOf } from "../../src/workers/evidence.ts";
import { commandLine } from "../../src/workers/evidence-local.ts";

const green = { tests: { total: 2, failed: 0, skipped: 0 }, failed_tests: [], problems: [], files: [] };
const red = { ...green, tests: { total: 2, failed: 1, skipped: 0 }, failed_tests: ["a"] };

test.each([
  [0, green, "passed", undefined],
  [1, green, "failed", ["The command exited with code 1"]],
  [0, red, "failed", undefined],
  [1, red, "failed", undefined],
  [137, red, "failed", ["The command exited with code 137"]],
  [0, { ...green, problems: ["bad"] }, "failed", ["bad"]],
])("exit code %s, case %#: only a failed test goes without a problem", async (exitCode, reports, ...expected) => {
  const { result, problems } = await resultOf({ exitCode, reports });
  expect([result, problems]).toEqual(expected);
});

test.each([
  [["npm", "test"], "npm test"],
  [["sh", "-c", "npm ci && npm test"], "npm ci && npm test"],
  [["true", "&&", "it's"], "true '&&' 'it'\\''s'"],
])("%j is attested as %s", (argv, line) => {
  expect(commandLine(argv)).toBe(line);
});
