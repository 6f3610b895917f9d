import { expect, test } from "vitest";
import { distanceOf, likenessOf, wordsOf } from "../../src/findings/likeness.ts";
import { lineFollower } from "../../src/findings/place.ts";

test.each([
  ["lines are added above", "abcdef", "xyabcdef", [3, 4], [5, 6]],
  ["lines are removed above", "abcdef", "cdef", [4, 4], [2, 2]],
  ["the range grows inside", "abcdef", "abcxydef", [3, 4], [3, 6]],
  ["the line is rewritten", "abcdef", "xabYZdef", [3, 3], [4, 5]],
  ["the line is removed", "abcdef", "abdef", [3, 3], [3, 3]],
  ["the block moves past other code", "abcdefgh", "cdefghab", [1, 2], [7, 8]],
])("a place is followed when %s", (_, old, now, from, to) => {
  expect(lineFollower([...old], [...now])(from)).toEqual(to);
});

test("new indentation and line endings do not lose a place", () => {
  expect(lineFollower(["a\n", "b\n", "c\n"], ["if {\r\n", "  a\r\n", "  b\r\n", "  c\r\n"])([2, 2])).toEqual([3, 3]);
});

function areOne([lines, claim], [otherLines, otherClaim]) {
  const distance = distanceOf({ path: "f", lines }, { path: "f", lines: otherLines });
  return distance !== undefined && likenessOf(distance, wordsOf(claim), [wordsOf(otherClaim)]) !== undefined;
}

const TWICE = "The retry path books a refund twice.";

test.each([
  [true, "other words at the same lines", [[12, 12], "Refunds are booked twice on retry"]],
  [false, "another claim at the same lines", [[10, 12], "The amount is not validated."]],
  [false, "the same claim far away", [[40, 42], TWICE]],
  [true, "the same claim with no lines", [undefined, TWICE]],
  [false, "a loosely similar claim with no lines", [undefined, "A refund can be lost on retry"]],
])("one finding is %s for %s", (expected, _, other) => {
  expect(areOne([[10, 12], TWICE], other)).toBe(expected);
});

test("claims in a script without spaces are compared too", () => {
  expect(areOne([[1, 1], "重试时退款被记账两次"], [[1, 1], "退款在重试时会记账两次"])).toBe(true);
  expect(areOne([[1, 1], "重试时退款被记账两次"], [[1, 1], "金额没有校验"])).toBe(false);
});
