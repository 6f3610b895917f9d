import fc from "fast-check";
import { expect, test } from "vitest";
import { quoted, render, styled, table, visibleJson } from "../../src/cli/lines.ts";
import { shellWords } from "../../src/client/wording.ts";
import { placeOf } from "../../src/git/clone-remotes.ts";
import { scratch } from "../support/scratch.ts";
import { Shell } from "./shell.ts";

const ACTS_ON_A_TERMINAL = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;
const hostile = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..."\x1b\x9b\r\n\b\u202e\u200b\u2028\u{e0041}"),
    fc.string({ unit: "binary", maxLength: 1 }),
  ),
});

test("no text can act on the terminal, or start a line of its own", () => {
  const property = fc.property(hostile, (text) => {
    const shown = render([text, ["a", styled("red", text)], ...table([[text, text]])]);
    expect(shown).not.toMatch(ACTS_ON_A_TERMINAL);
    expect(shown.split("\n")).toHaveLength(4);
    expect(render(quoted(text))).toMatch(/^(\|[^\n]*\n)+$/);
  });
  fc.assert(property, { seed: 1 });
});

test("JSON keeps its value, and cannot act on the terminal either", () => {
  const property = fc.property(hostile, (text) => {
    expect(visibleJson({ text })).not.toMatch(ACTS_ON_A_TERMINAL);
    expect(JSON.parse(visibleJson({ text }))).toEqual({ text });
  });
  fc.assert(property, { seed: 1 });
});

test("a command to paste keeps each word whole", async () => {
  const words = ["it's", "$(echo no)", "a b", "x;y", "~", "*", ""];
  const { out } = await new Shell(scratch()).run("sh", ["-c", shellWords("printf", "%s\\n", ...words)]);
  expect(out).toBe(`${words.join("\n")}\n`);
});

test.each([
  "https://forge.example/Acme/shop.git",
  "https://bot:token@forge.example:8443/acme/shop/",
  "git@forge.example:acme/shop.git",
  "ssh://git@forge.example:2222/acme/shop",
])("%s is known for the repository that it is", (url) => {
  expect(placeOf(url)).toBe("forge.example/acme/shop");
});
