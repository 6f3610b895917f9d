import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { checklistOf } from "../../src/publisher/checklist.ts";
import { title } from "../../src/publisher/markdown.ts";
import { issueOf, refusalNote, reviewOf } from "../../src/publisher/wording.ts";

const PIECES = [
  "@victim",
  "closes #1",
  "GH-1",
  "<img src=x>",
  "<!--",
  "[a](https://example.invalid)",
  "www.example.invalid",
  "`",
  "```",
  "~~~",
  "`".repeat(90),
  "\n",
  "\r",
  "\n\n",
  "    ",
  "\\",
  "|",
  "$",
  "> ",
  "\u202e",
  "\u2028",
  " ",
  "x".repeat(70),
];
const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 25 }).map((pieces) => pieces.join(""));
const parser = new MarkdownIt({ html: true, linkify: true });
const COMMIT = "a".repeat(40);

/** What a CommonMark parser makes of a body, less what it takes for code. */
function outsideCode(body) {
  const tokens = parser.parse(body, {}).flatMap((token) => token.children ?? token);
  const isCode = ({ type, info }) => type === "code_inline" || (type === "fence" && info === "text");
  return tokens
    .filter((token) => !isCode(token))
    .map(({ type, content }) => `${type} ${content}`)
    .join("\n");
}

const findingSaying = (text) => ({
  state: "new",
  severity: "high",
  path: text,
  lines: "3",
  claim: text,
  blocks: true,
  voices: [{ reviewer: "GH-1", claim: text, evidence: text, suggestion: text }],
});

const reportOf = (findings) => ({
  request_id: "www.example.invalid",
  revision: 1,
  candidate_commit: COMMIT,
  reviewers: [{ review: "correctness", reviewer: "GH-1", answer: "objected" }],
  findings,
});

const statusWith = (conditions) => ({ request_id: "GH-1", revision: 1, builder: "ada", state: "blocked", conditions });

test("nobody's text gets out of its code, in anything that is published", () => {
  const property = fc.property(hostile, (text) => {
    const [placed, unplaced] = [findingSaying(text), findingSaying(text)];
    const report = reportOf([placed, unplaced]);
    const { body, whole, inline } = reviewOf(report, new Map([[placed, 3]]));
    const unmet = {
      name: "unit",
      status: "failed",
      code: "check_failed",
      reason: text,
      remedy: text,
      failed_tests: [text],
    };
    const bodies = [
      body,
      whole,
      inline[0].body,
      issueOf(report, placed).body,
      refusalNote(unmet),
      checklistOf(statusWith([unmet])).summary,
    ];
    for (const each of bodies) {
      expect(outsideCode(each)).not.toMatch(
        /victim|#1|GH-|example|xxx|html_|link_|image|fence|code_block|blockquote|table/,
      );
      expect(each).not.toMatch(/[\r\u202e\u2028]|`{22}/);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});

test("a title keeps only words", () => {
  expect(title("@maya: fixes #12, acme/books!3 <b>GH-4</b> at www.x.io\nsince deadbeef1")).toBe(
    "maya fixes 12, acme books 3 b GH 4 b at www x io since",
  );
  expect(title("é ".repeat(500)).length).toBeLessThan(125);
});

test("the largest report fits, and says how much is left out", () => {
  const findings = Array.from({ length: 1000 }, () => findingSaying("\u200b語".repeat(2000)));
  const { body, whole, inline } = reviewOf(reportOf(findings), new Map([[findings[0], 3]]));

  for (const text of [body, whole, inline[0].body]) expect(Buffer.byteLength(text)).toBeLessThan(65_000);
  expect(outsideCode(body)).toMatch(/For \d+ more, run/);
});

test("the checklist keeps logs and the gate's own troubles to itself", () => {
  const failed = {
    name: "unit",
    status: "failed",
    code: "check_failed",
    reason: "It failed.",
    remedy: "Fix it.",
    log_tail: "TOKEN=hunter2",
  };
  const trouble = {
    name: "gate.promoter",
    status: "waiting",
    code: "push_refused",
    reason: "/srv/hunter2",
    remedy: "hunter2",
  };
  const passed = { name: "correctness", kind: "review", status: "passed", by: ["rita"] };

  expect(checklistOf(statusWith([passed, failed, trouble])).summary).toMatchInlineSnapshot(`
    "Request \`GH-1\`, revision 1, by \`ada\`.

    - [x] \`correctness\` passed by \`rita\`
    - [ ] \`unit\` **failed**: \`It failed.\`
      - Next: \`Fix it.\`
    - [ ] \`gate.promoter\` is waiting for an operator (push_refused)

    This list is rewritten when the next step changes. For the latest, run \`gate status GH-1\`"
  `);
});
