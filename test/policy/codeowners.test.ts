import { expect, test } from "vitest";
import { identitiesOf, ownersOf } from "../../src/policy/codeowners.ts";
import { keyringOf } from "./support.ts";

const FILE = `# Fallback
*            @dana
*.sql        @acme/data dba@example.com  # either will do
  /src/C#/\t@lee
/my\\ notes/  @lee
/données/    @lee
/generated/
`;

test.each([
  ["as typed", FILE],
  ["with a byte-order mark and CRLF", `\ufeff${FILE.replaceAll("\n", "\r\n")}`],
  ["with CR alone", FILE.replaceAll("\n", "\r")],
  ["with decomposed accents", FILE.normalize("NFD")],
  ["with no-break spaces", FILE.replaceAll("  ", "\u00a0")],
])("the last matching line wins, in a file saved %s", (_, text) => {
  const paths = ["a.ts", "db/1.sql", "src/C#/a.sql", "my notes/a", "données/a", "generated/a.sql", "SRC/C#/a"];
  expect(ownersOf(text, paths)).toEqual([
    { owners: ["@dana"], paths: ["a.ts", "SRC/C#/a"] },
    { owners: ["@acme/data", "dba@example.com"], paths: ["db/1.sql"] },
    { owners: ["@lee"], paths: ["src/C#/a.sql", "my notes/a", "données/a"] },
    { owners: [], paths: ["generated/a.sql"] },
  ]);
});

test("with no file, nothing is owned", () => {
  expect(ownersOf(undefined, ["a", "b"])).toEqual([{ owners: [], paths: ["a", "b"] }]);
});

test("a folder's owner owns a submodule of that name", () => {
  expect(ownersOf("* @dana\n/lib/ @lee", ["lib"], new Set(["lib"]))[0].owners).toEqual(["@lee"]);
});

test.each([
  ["/src/ lee", "src/a"],
  ["/my notes/ @lee", "my notes/a"],
  ["./src/ @lee", "src/a"],
  ["src\\auth @lee", "src/auth/a"],
  ["!/src/ @lee", "src/a"],
  ["/src/*** @lee", "src/a/b"],
  ["*.{js,ts} @lee", "a.ts"],
  ["/v[0-9]/ @lee", "v1/a"],
  ["/donn\ufffdes/ @lee", "données/a"],
])("the paths of the unreadable line %j do not fall to a broader owner", (line, path) => {
  expect(ownersOf(`* @dana\n${line}`, [path, "README"])).toEqual([
    { owners: ["(line 2 of CODEOWNERS cannot be read)"], paths: [path] },
    { owners: ["@dana"], paths: ["README"] },
  ]);
});

test("a file saved as UTF-16 does not leave every path unowned", () => {
  expect(ownersOf(Buffer.from("* @dana", "utf16le").toString(), ["a"])[0].owners[0]).toContain("UTF-8");
});

const keyring = keyringOf({
  dana: { logins: ["Dana-Acme"], teams: ["data"], emails: ["Dana@example.com"] },
  lee: { teams: ["data"] },
  sam: {},
  samuel: { logins: ["sam"] },
});

test.each([
  ["@DANA-acme", ["dana"]],
  ["@dana", []],
  ["@Lee", ["lee"]],
  ["@sam", ["samuel"]],
  ["@acme/Data", ["dana", "lee"]],
  ["@data", []],
  ["dana@EXAMPLE.com", ["dana"]],
  ["lee", []],
  ["(line 2 of CODEOWNERS cannot be read)", []],
])("the owner %s is %j", (owner, names) => {
  expect(identitiesOf(owner, keyring).map(({ name }) => name)).toEqual(names);
});
