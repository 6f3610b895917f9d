import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/limits.ts";

const UNITS = { "": 1, s: 1, KiB: 2 ** 10, MiB: 2 ** 20 };

test("the page of limits has every limit, with its value", () => {
  const rows = readFileSync("docs/limits.md", "utf8").matchAll(/^\| `(\w+)` \| ([\d,]+) ?(\w*) \|/gm);
  const stated = Array.from(rows, ([, name, number, unit]) => [name, number.replaceAll(",", "") * UNITS[unit]]);
  expect(stated).toEqual(Object.entries(LIMITS));
});
