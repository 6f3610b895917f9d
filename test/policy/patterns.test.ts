import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pattern } from "../../src/policy/pattern-syntax.ts";
import { exactMatcher, permitting, wideMatcher } from "../../src/policy/patterns.ts";

const widely = (text, path, isLink = false) => wideMatcher([[text, true]]).matches(path, isLink).length > 0;

test.each([
  ["*", ["a", ".env", "x/y/z"], []],
  ["**", ["a", "x/y"], []],
  ["cart", ["cart", "src/cart", "src/cart/total.ts"], ["cart.ts", "src/gocart", "Cart"]],
  ["/cart", ["cart", "cart/total.ts"], ["src/cart"]],
  ["cart/", ["cart/a", "src/cart/.hidden/a"], ["cart", "src/cart", "carts/a"]],
  ["src/cart", ["src/cart", "src/cart/a"], ["web/src/cart", "src/carts"]],
  ["docs/*", ["docs/a.md", "docs/.nojekyll"], ["docs", "docs/guide/a.md", "web/docs/a.md"]],
  ["/*", ["a"], ["a/b"]],
  ["/*/", ["a/b", "a/b/c"], ["a"]],
  ["*.md", ["a.md", ".md", "x/a.md", "a.md/b"], ["a.mdx", "amd"]],
  ["/docs/**", ["docs/a", "docs/a/b"], ["docs", "x/docs/a"]],
  ["**/db/seeds", ["db/seeds", "a/b/db/seeds/1.sql"], ["mydb/seeds", "db/x/seeds"]],
  ["src/**/*.sql", ["src/a.sql", "src/a/b/c.sql"], ["a.sql", "lib/src/a.sql"]],
  ["a/**/**/b", ["a/b", "a/x/y/b"], ["a/xb"]],
  ["pkg/*/src", ["pkg/a/src/x"], ["pkg/src", "pkg/a/b/src"]],
  ["v?.json", ["v1.json", "vé.json", "v🙂.json", "v\n.json", "v\udcff.json"], ["v.json", "v10.json", "v/.json"]],
  ["a*b*c", ["abc", "a\nb\nc", "abbcbc", "a\udc80bc"], ["acb", "abc\n", "a/b/c"]],
  ["ab*ba", ["abba"], ["aba"]],
  ["/app/[id]/*.ts", ["app/[id]/page.ts"], ["app/i/page.ts"]],
  ["*(1)+^$|.txt", ["a(1)+^$|.txt"], ["a1.txt", ".txt"]],
  ["what\\?", ["what?"], ["whats"]],
  ["my\\ docs/", ["my docs/a"], ["my/a"]],
  ["{{name}}/", ["{{name}}/a"], ["name/a"]],
])("%s", (text, hits, misses) => {
  expect(pattern.parse(text)).toBe(text);
  expect([...hits, ...misses].filter(permitting([text]))).toEqual(hits);
});

test("no patterns permit nothing", () => expect(permitting([])("a")).toBe(false));

describe("a pattern that adds requirements", () => {
  test.each([
    ["auth/", "src/AUTH/a"],
    ["/Se\u0301curite\u0301/", "sécurité/a"],
    ["/sécurité/", "SE\u0301CURITE\u0301/a"],
    ["straße/", "STRASSE/a"],
    ["keys/", "\u212aeys/a"],
    ["auth/", "au\u200cth/a"],
    ["ΟΔΟΣ*", "οδοσα"],
  ])("%s covers the spelling %s, which a permit does not", (text, path) => {
    expect([widely(text, path), permitting([text])(path)]).toEqual([true, false]);
  });

  test("takes a submodule or symlink for the folder that it stands for", () => {
    expect([widely("/lib/", "lib", true), widely("/lib/**", "lib", true)]).toEqual([true, true]);
    expect([widely("/lib/", "lib"), widely("/lib/", "library", true)]).toEqual([false, false]);
  });

  test("matches whatever the same pattern would permit", () => {
    const text = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 3 });
    const letters = ["e", "ß", "Σ", "İ", "\u0301", "\u200c"];
    const property = fc.property(text(...letters, "?", "*"), text(...letters), (glob, path) => {
      expect(widely(glob, path) || !permitting([glob])(path)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test("many patterns at once, and paths in any order, match as each would by a plain regular expression", () => {
  const joined = (...names) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 4 }).map((n) => n.join("/"));
  const anchored = joined("a", "ab", "*", "a*", "*b", "*a*b*", "?", "**").filter((text) => !text.endsWith("**"));
  const plainly = (text) => {
    const body = text.replace(/\*\*\/|[*?]/g, (token) => ({ "**/": "(.+/)?", "*": "[^/]*", "?": "[^/]" })[token]);
    return new RegExp(`^${body}${/(^|\/)\*$/.test(text) ? "" : "(/.+)?"}$`);
  };
  const property = fc.property(fc.array(anchored), fc.array(joined("a", "b", "ab", "bab")), (patterns, paths) => {
    const matcher = exactMatcher(patterns.map((text) => [`/${text}`, text]));
    for (const path of paths) {
      expect(new Set(matcher.matches(path))).toEqual(new Set(patterns.filter((text) => plainly(text).test(path))));
    }
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test("patterns that would make a backtracking matcher run for years are answered", () => {
  expect(permitting([`${"*a".repeat(400)}*b?`])(`${"a".repeat(4000)}b`)).toBe(false);
  expect(permitting([`${"**/a/".repeat(100)}b`])(`${"a/".repeat(250)}c`)).toBe(false);
});

test.each([
  ["!docs/", "except"],
  ["./src/", "Start from the root"],
  ["src/../lib", "Start from the root"],
  ["src\\auth", "Write /"],
  ["src\\*.ts", "Write /"],
  ["src\\", "Write /"],
  ["src\test", "invisible"],
  ["src//auth", "Write one"],
  ["src/***", "means nothing"],
  ["src/**.js", "/src/**/*.js"],
  ["*.{js,ts}", "one pattern for each"],
  ["v[0-9]/", "range"],
  ["/src/ /lib/", "several patterns"],
  ["*.js,*.ts", "several patterns"],
  ["src/ ", "space"],
  [" ", "blank"],
  ["", "matches nothing"],
  ["/", "matches nothing"],
])("the pattern %j is refused with its fix", (text, fix) => {
  expect(pattern.safeParse(text).error?.issues[0].message).toContain(fix);
});
