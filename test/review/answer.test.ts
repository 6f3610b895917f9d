import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readAnswer } from "../../src/review/answer.ts";
import { reviewerSettings } from "../../src/review/settings.ts";
import { Spending } from "../../src/workers/review/spending.ts";
import { scratch } from "../support/scratch.ts";

afterEach(() => vi.useRealTimers());

const FINDING = { severity: "high", path: "a.ts", claim: "It is wrong.", evidence: "Line 3." };

test.for([
  [{ severity: "P0" }, { severity: "critical" }],
  [{ severity: "p1" }, { severity: "high" }],
  [{ severity: "P2" }, { severity: "medium" }],
  [{ severity: "Low" }, { severity: "low" }],
  [{ lines: 7 }, { lines: "7" }],
  [{ lines: null, suggestion: null, title: "Not ours" }, {}],
])("a finding written with %j is read as %j", ([written, read]) => {
  expect(readAnswer({ findings: [{ ...FINDING, ...written }] })).toEqual({
    findings: [{ ...FINDING, ...read }],
    resolves: [],
  });
});

test.for([
  undefined,
  null,
  "approved",
  {},
  { findings: null },
  { findings: [], error: "out of memory" },
  { findings: [], incomplete: true },
  { findings: [{ ...FINDING, severity: "P3" }] },
  { findings: [{ ...FINDING, severity: "constructor" }] },
  { findings: [{ ...FINDING, lines: "9-2" }] },
  { findings: [{ ...FINDING, claim: "" }] },
])("%j is malformed", (value) => {
  expect(readAnswer(value)).toEqual({ findings: [], malformed: expect.stringMatching(/\w/) });
});

test("of findings too long for a record, the severe are kept", () => {
  const remarks = Array.from({ length: 40 }, () => ({ ...FINDING, severity: "low", evidence: "x".repeat(60_000) }));
  const { findings, malformed } = readAnswer({ findings: [...remarks, FINDING] });
  expect([findings[0], malformed]).toEqual([FINDING, "the findings are too long"]);
  expect(JSON.stringify(findings).length).toBeLessThan(2 ** 20);
});

test.for([
  {},
  { preset: "claude", command: ["x"] },
  { preset: "claude", env: ["GATE_KEY"] },
  { preset: "claude", env: ["KEY=value"] },
  { preset: "claude", hosts: ["https://example.com/"] },
  { preset: "claude", hosts: ["*"] },
  { preset: "claude", budget: { day_usd: 5 } },
  { preset: "claude", budget: { review_usd: 6, day_usd: 5 } },
])("the settings %j are refused", (settings) => {
  expect(reviewerSettings.safeParse(settings).success).toBe(false);
});

test("a preset has its provider's variable and host, unless the settings name others", () => {
  expect(reviewerSettings.parse({ preset: "codex" })).toMatchObject({
    env: ["CODEX_API_KEY"],
    hosts: ["api.openai.com"],
  });
  expect(reviewerSettings.parse({ preset: "codex", env: [], hosts: ["a.example"] })).toMatchObject({
    env: [],
    hosts: ["a.example"],
  });
  expect(reviewerSettings.parse({ command: ["x"] })).toMatchObject({ env: [], hosts: [] });
});

test("a review under way holds its whole limit, through a crash, until its cost is known or the day ends", () => {
  vi.useFakeTimers({ now: Date.parse("2030-05-01T23:59:00Z") });
  const dir = scratch();
  const open = () => new Spending(dir, { review_usd: 0.1, day_usd: 0.3 });
  const [first] = [open().reserve(), open().reserve(), open().reserve()];
  expect(() => open().reserve()).toThrow("budget");

  appendFileSync(join(dir, readdirSync(dir)[0]), "\ncut-short 10");
  first(0);
  open().reserve();
  expect(open().hasRoom).toBe(false);
  vi.advanceTimersByTime(60_000);
  expect(open().hasRoom).toBe(true);
});
