import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { PAYLOADS } from "../../src/records/schemas.ts";
import { failing, passes, passing, read, suite } from "./support.ts";

const withChild = (child) => `<testcase name="t">${child}</testcase>`;

test.each([
  ["nested suites", `<testsuites>${suite(suite(passing()) + passing("b"))}</testsuites>`, { total: 2 }],
  ["cases with no suite", `<testsuites>${passing()}</testsuites>`, { total: 1 }],
  ["a disabled test", suite(`${passing()}<testcase name="d" status="disabled"/>`), { total: 2, skipped: 1 }],
  ["a flaky retry that the header counts", suite(withChild("<flakyError/>"), 'errors="1"'), { total: 1, flaky: 1 }],
  ["a header that counts too many tests", suite(passing(), 'tests="9" failures=""'), { total: 1 }],
  ["markup quoted in output", suite(withChild("<system-out><![CDATA[<failure/>]]></system-out>")), { total: 1 }],
  ["colour codes", suite(withChild("<system-out>\x1b[31m &#27;[0m</system-out>")), { total: 1 }],
  ["a byte-order mark and CRLF", `\uFEFF\r\n<?xml version="1.0"?>\r\n${suite(passing())}\r\n`, { total: 1 }],
])("passes with %s", async (_, xml, tests) => {
  expect(await read(xml)).toMatchObject({ tests: { failed: 0, skipped: 0, ...tests }, problems: [] });
});

test.each([
  ["an error", withChild("<error/>")],
  ["several failures", withChild("<failure/><failure/><error/>")],
  ["a failure beside a skip", withChild("<skipped/><failure/>")],
  ["a failure beside a flaky retry", withChild("<flakyFailure/><failure/>")],
  ["only failed reruns", withChild("<rerunFailure/>")],
  ["a failure deeper down", withChild("<steps><failure/></steps>")],
  ["a namespace prefix", withChild('<j:failure xmlns:j="urn:j"/>')],
  ["a failed status alone", '<testcase name="t" status="failed"/>'],
])("a test with %s fails once, by name", async (_, body) => {
  const tests = { total: 1, failed: 1, skipped: 0 };
  expect(await read(suite(body, 'failures="1"'))).toMatchObject({ tests, failed_tests: ["s > t"], problems: [] });
});

test.each([
  ["is empty", " \n"],
  ["is cut off", `<testsuite>${passing()}`],
  ["is cut off", '<testsuite><testcase name="a'],
  ["is not well-formed", suite(passing()) + suite(failing())],
  ["is of another format", "TAP version 13\nok 1"],
  ["its root is <html>", "<html></html>"],
  ["UTF-16", Buffer.from(`\uFEFF${suite(passing())}`, "utf16le")],
  ["ran no test", suite("", 'tests="4"')],
  ["ran no test: 1 skipped", suite(withChild("<skipped/>"))],
  ["<error> outside any test: s: no database", suite(`${passing()}<error message="no database"/>`)],
  ["counts 1 failure in s but shows 0", suite(passing(), 'failures="1" errors="-1"')],
  ["counts 2 failures in s but shows 1", suite(failing(), 'failures="1" errors="1"')],
  ["counts 1 failure in s", `<testsuites>${suite(withChild("<flakyError/>"))}${suite("", 'errors="1"')}</testsuites>`],
  ["not a number", suite(passing(), 'failures="some"')],
  ["undefined entity", `<!DOCTYPE testsuite [<!ENTITY a "b">]>${suite(passing("&a;"))}`],
  ["nested more than", "<testsuite>".repeat(LIMITS.nesting + 1)],
  ["shares its name with another test: s > t", suite(passing("t") + failing("t"))],
])("says: %s", async (problem, xml) => {
  expect((await read(xml)).problems).toContainEqual(expect.stringContaining(problem));
});

test("a failure after a very long section is still seen", async () => {
  const output = `<system-out><![CDATA[${"é]]\n".repeat(100_000)}]]></system-out>`;
  expect(await read(suite(withChild(`${output}<failure/>`)))).toMatchObject({ failed_tests: ["s > t"], problems: [] });
});

test("a name leaves out the time of the run", async () => {
  const xml =
    '<testsuite name="Cart-20270101120000"><testcase classname="Cart" name="adds"><error/></testcase></testsuite>';
  expect((await read(xml)).failed_tests).toEqual(["Cart > adds"]);
});

test("long names stay distinct, and any number of them fits a record", async () => {
  const cases = Array.from({ length: 6000 }, (_, i) => failing(`${"語".repeat(500)}${i}`));
  const { tests, failed_tests, problems } = await read(suite(cases.join("")));
  expect([tests.failed, problems, new Set(failed_tests).size]).toEqual([6000, [], failed_tests.length]);
  expect(PAYLOADS.evidence.shape.failed_tests.safeParse(failed_tests).success).toBe(true);
  expect(Buffer.byteLength(JSON.stringify(failed_tests))).toBeLessThan(LIMITS.recordBytes / 2);
});

const report = `<?xml version="1.0"?><testsuites>${suite(passing() + failing() + failing("worse"))}</testsuites>`;

test("a passing report that is cut anywhere fails", async () => {
  const whole = `<?xml version="1.0"?>${suite(passing())}`;
  for (let end = 1; end < whole.length; end++) {
    expect((await read(whole.slice(0, end))).problems).toEqual([expect.stringContaining("is cut off")]);
  }
});

test("damage to a failing report never makes it pass or throw", async () => {
  const junk = fc.oneof(
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.constantFrom(..."<>/\"&'", "<!--", "<![CDATA["),
  );
  const property = fc.asyncProperty(fc.nat(report.length), fc.nat(8), junk, async (at, removed, added) => {
    expect(passes(await read(report.slice(0, at) + added + report.slice(at + removed)))).toBe(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
