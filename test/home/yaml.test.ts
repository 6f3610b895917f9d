import fc from "fast-check";
import { expect, test } from "vitest";
import { describeProblem } from "../../src/home/problem.ts";
import { locate, parseYaml } from "../../src/home/yaml.ts";
import { identitySchema } from "../../src/policy/identity.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { generateKey } from "../../src/records/signer.ts";
import { newJwk } from "../policy/support.ts";

const TEXT = `version: 1
remote: /srv/git/shop.git
target: refs/heads/main
builders:
  alex: { refs: refs/heads/alex/ }
reviews:
  correctness:
    reviewers: [rita]
approvals:
  maintainers: { approvers: [dana] }
require: [correctness]
sensitive:
  require: [maintainers]
`;

const read = (text) => parseYaml(policySchema, "shop.yaml", text);
const told = (parsed) => parsed.problems?.map(describeProblem).join("\n");

test.each([
  ["with a byte-order mark and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["with CR alone", TEXT.replaceAll("\n", "\r")],
  ["between document markers", `---\n${TEXT}...\n`],
  ["as JSON indented with tabs", `\ufeff${JSON.stringify(read(TEXT).value, null, "\t")}`],
])("a file saved %s reads the same", (_, text) => expect(read(text)).toEqual({ ok: true, value: read(TEXT).value }));

test("names that look like numbers or booleans are kept as typed", () => {
  const { value } = read(TEXT.replace("alex:", "007:").replace("[rita]", "[1.10, 1e3, 0x1F, no, True]"));
  expect(Object.keys(value.builders)).toEqual(["007"]);
  expect(value.reviews.correctness.reviewers).toEqual(["1.10", "1e3", "0x1F", "no", "True"]);
});

test("an alias may be used by many rules", () => {
  const rules = Array.from({ length: 300 }, (_, i) => `  - { name: r${i}, paths: [a], require: *usual }\n`);
  const text = `${TEXT.replace("[correctness]", "&usual [correctness]")}rules:\n${rules.join("")}`;
  expect(read(text).value.rules[299].require).toEqual(["correctness"]);
});

test.each([
  ["sensitive:", "rulez: []\nsensitive:", /^shop.yaml:12: rulez: unknown key. Did you mean rules\?/],
  ["reviewers:", "reviwers:", /^shop.yaml:8: reviews.correctness.reviwers: unknown key. Did you mean reviewers\?.*$/],
  ["sensitive:", "sensitive:\n  groups: { dependency: {} }", /:13: .*Did you mean dependencies\?/],
  ["version: 1", "version: 1\nlanding: Queue", /:2: landing: unknown value Queue. Did you mean queue\?/],
  ["version: 1", 'version: "1"', /:1: version: .*Remove the quotes/],
  ["[correctness]", "\n  - correctness\n  - corectness", /:13: require\[1\]: unknown requirement .*mean correctness\?/],
  ["target: refs/heads/main\n", "", /target: this key is missing/],
  ["[rita]", "rita", /:8: .*must be a list/],
  ["[rita]", "[]", /:8: .*at least 1 item/],
  ["[rita]", "", /:8: .*has no value/],
  ["[rita]", "[rita]\n    other_family: yes", /:9: .*must be true or false/],
  ["[rita]", "[@security]", /:8: .*cannot start with @. Put the value in quotes/],
  ["[rita]", "\n      - @security", /:9: .*cannot start with @/],
  ["sensitive:", "sensitive:\n  paths: [*.md]", /:13: .*starts with \* .*quotes/],
  ["sensitive:", "sensitive:\n  paths:\n    - *", /:14: .*\*.*quotes/],
  ["sensitive:", "sensitive:\n  paths:\n    - !docs/", /:14: .*cannot start with !/],
  ["sensitive:", "sensitive:\n  paths:\n    - ! docs/", /:14: .*drops a !/],
  ["sensitive:", 'sensitive:\n  paths: ["src\\lib"]', /:13: .*backslash/],
  ["sensitive:", "require: []\nsensitive:", /:12: the key require is given twice/],
  ["  alex:", "  7: {}\n  '7':", /:6: the key 7 is given twice/],
  ["  alex:", "\talex:", /:5: .*tabs/],
  ["version: 1", "version:\u00a01", /:1: .*no-break space/],
  ["/srv/git/shop.git", '""', /:2: remote: is empty/],
  ["version: 1", "version:\u00a01\n\n# Where", /:1: .*no-break space/],
  ["sensitive:", "rules:\n- name: a\n\tpaths: [a]\nsensitive:", /:14: .*tabs/],
  ["version: 1", "```yaml\nversion: 1", /:1: .*code fence/],
  ["version: 1", "// Shop\nversion: 1", /:1: .*Start it with #/],
  ["version: 1", "version: 1\nlanding:", /:2: landing: .*Write fast-forward or queue/],
  ["alex:", "__proto__:", /:5: __proto__ cannot be a key/],
  ["alex:", "constructor:", /:5: builders.constructor: this name is reserved/],
  ["alex:", '"a\\e[2J":', /:5: builders.\(not shown\): must be 1 to 100/],
  ["sensitive:", "---\nsensitive:", /:12: a second document/],
  ["[rita]", "&loop [*loop]", /:8: this alias holds itself/],
  ["[rita]", "[rita", /:9: not valid YAML or JSON/],
  [TEXT, "# nothing yet\n", /the file is empty/],
  [TEXT, "- a\n", /must be keys with values/],
  [TEXT, Buffer.from(TEXT, "utf16le").toString(), /not UTF-8/],
])("writing, for %j, %j is explained", (from, to, message) =>
  expect(told(read(TEXT.replace(from, to)))).toMatch(message),
);

test("an alias bomb and bottomless nesting are refused", () => {
  const levels = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`);
  expect(told(read(["a0: &a0 [x]", ...levels].join("\n")))).toContain("aliases expand");
  expect(told(read(`a: ${"[".repeat(400)}${"]".repeat(400)}`))).toContain("nested too deeply");
  expect(read("[".repeat(20_000)).ok).toBe(false);
});

test.each(["2027-07-01", '"2027-07-01"', "2027-07-01T00:00:00Z"])("expires: %s is read", (date) => {
  const text = `kind: agent\nroles: [builder]\nkeys:\n  - jwk: ${JSON.stringify(newJwk())}\n    expires: ${date}\n`;
  expect(parseYaml(identitySchema, "a.yaml", text).value.keys[0].expires).toBe(Date.UTC(2027, 6, 1) / 1000);
});

test("a private key is never repeated, however it was pasted", () => {
  const { d, x } = generateKey();
  for (const pasted of [`d: "${d}"`, `d:${d}`, d, `d: *${d}`, `d: !${d} a`, `d: "a" ${d}`, `use: "${d}"`, `} ${d} {`]) {
    const text = `kind: agent\nroles: [builder]\nkeys:\n  - jwk: { kty: OKP, crv: Ed25519, x: "${x}", ${pasted} }\n`;
    const message = told(parseYaml(identitySchema, "a.yaml", text));
    expect(message).toMatch(/^a.yaml:4: /);
    expect(message).not.toContain(d.slice(5, 15));
  }
});

test("a finding with a key path gets its line", () => {
  const flaw = { path: ["reviews", "correctness", "reviewers", 0], message: "rita has gone", remedy: "Replace her." };
  expect(locate("shop.yaml", TEXT, [flaw]).map(describeProblem)).toEqual([
    "shop.yaml:8: reviews.correctness.reviewers[0]: rita has gone. Replace her.",
  ]);
});

test("no slip of the hand makes reading throw, and every problem has a line and a remedy", () => {
  const jwk = `{ kty: OKP, crv: Ed25519, x: ${"B".repeat(42)}A }`;
  const key = `kind: human\nroles: [approver]\nkeys:\n  - jwk: ${jwk}\n    expires: 2027-07-01\n`;
  const typed = fc.constantFrom(...`[]{}:,"'#&*!|>?-~%@ \n\t7`, "", "null", "\n- ", "? [a]: ", "<<: ", "toString: ");
  const slips = fc.array(fc.tuple(fc.nat(), fc.nat(12), typed), { minLength: 1, maxLength: 3 });
  const files = fc.constantFrom([policySchema, TEXT], [identitySchema, key]);
  const property = fc.property(files, slips, ([schema, original], edits) => {
    const slip = (text, [at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
    const { ok, problems = [] } = parseYaml(schema, "a.yaml", edits.reduce(slip, original));
    expect(ok).toBe(problems.length === 0);
    expect(problems.filter(({ line, message, remedy }) => !(line && message && remedy))).toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});
