import fc from "fast-check";
import { expect, test } from "vitest";
import { passes, read } from "./support.ts";

const strict = { id: "R1", defaultConfiguration: { level: "error" } };
const tool = {
  driver: { name: "lint", rules: [{ id: "R0" }, strict] },
  extensions: [{ name: "pack", rules: [strict] }],
};
const logOf = (...runs) => JSON.stringify({ runs, version: "2.1.0" });
/** The rules come last, as some tools write them. */
const withResult = (result) => logOf({ results: [{ message: { text: "bad" }, ...result }], tool });
const suppressed = (status) => ({ level: "error", suppressions: [{ kind: "external", status }] });

test.each([
  [{ level: "error" }, false],
  [{ level: "warning", ruleIndex: 1 }, true],
  [{}, true],
  [{ ruleIndex: 0 }, true],
  [{ ruleIndex: 1 }, false],
  [{ ruleId: "R1", ruleIndex: -1 }, false],
  [{ ruleId: "R1/detail" }, false],
  [{ ruleId: "R10" }, true],
  [{ rule: { index: 0, toolComponent: { index: 0 } } }, false],
  [{ rule: { index: 0, toolComponent: { name: "pack" } } }, false],
  [{ ruleId: "R1", kind: "pass" }, true],
  [{ properties: { level: "error", results: [{ level: "error" }] }, constructor: {} }, true],
  [suppressed(undefined), true],
  [suppressed("accepted"), true],
  [suppressed("underReview"), false],
  [suppressed("rejected"), false],
  [{ level: "error", suppressions: [] }, false],
])("a result of %j passes: %s", async (result, expected) => {
  expect(passes(await read(withResult(result)))).toBe(expected);
});

test("errors are problems that name the rule and the place, and never tests", async () => {
  const locations = [{ physicalLocation: { artifactLocation: { uri: "a.js" }, region: { startLine: 3 } } }];
  const result = { ruleId: "R1", message: { text: "bad\nnews" }, locations };
  const reports = await read(logOf({ tool, results: [] }, { tool, results: [result, result] }));
  expect(reports.problems).toEqual(["report has 2 errors from lint, the first: R1 a.js:3 bad news"]);
  expect(reports.tests).toBeUndefined();
});

test.each([
  ["has no runs", logOf()],
  ["has no list of results", logOf({ tool })],
  ["lint did not succeed", logOf({ tool, results: [], invocations: [{ executionSuccessful: false }] })],
  ["in other files", logOf({ tool, results: [], externalPropertyFileReferences: { results: [{}] } })],
  ["invalid SARIF 2.1.0 (version", logOf({ tool, results: [] }).replace("2.1.0", "2.0.0")],
  ["runs[0].results[0].level", withResult({ level: "ERROR" })],
  ["runs[0].tool", logOf({ results: [] })],
  ["JSON of another format", '{"numFailedTests":0}'],
  ["runs twice", '{"runs":[],"runs":[]}'],
  ["is cut off", withResult({}).slice(0, -5)],
  ["is not readable JSON", withResult({}).repeat(2)],
  ["nesting", `{"a":${"[".repeat(1000)}`],
])("says: %s", async (problem, json) => {
  expect((await read(json)).problems).toEqual([expect.stringContaining(problem)]);
});

test("no value in the wrong place throws or hides an error", async () => {
  const log = { version: "2.1.0", runs: [{ tool, results: [{ level: "error", message: {} }, { message: {} }] }] };
  const keys = fc.constantFrom("tool", "invocations", "rule", "locations", "suppressions", "level", "__proto__");
  const property = fc.asyncProperty(keys, fc.jsonValue(), async (key, value) => {
    const [run] = log.runs;
    const results = [run.results[0], { ...run.results[1], [key]: value }];
    expect(passes(await read(JSON.stringify({ ...log, runs: [{ ...run, [key]: value, results }] })))).toBe(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
