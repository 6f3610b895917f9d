import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { REFUSALS } from "../src/errors.ts";
import { PAYLOADS } from "../src/records/schemas.ts";
import { CONDITION_CODES } from "../src/views/status.ts";
import { createWorld } from "./support/world.ts";

const read = (file) => readFileSync(file, "utf8");

test("the script that signs with no SDK posts a verdict that counts", async () => {
  const world = await createWorld();
  const change = await world.propose();
  const script = join(world.dir, "post.mjs");
  writeFileSync(script, /```js\n(\/\/ node post.mjs.*?)```/s.exec(read("docs/records.md"))[1]);
  const fields = JSON.stringify({ ...change.subject, review: "correctness", verdict: "approved", findings: [] });

  const { stdout } = await promisify(execFile)(process.execPath, [script, "verdict", "verdicts", fields], {
    env: world.envOf("rita"),
  });

  expect(stdout).toMatch(/^201 /);
  expect(await world.blockers(change)).toEqual(["check_missing"]);
});

test("the API's page names every kind of record and every code", () => {
  const page = read("docs/records.md");
  const names = [PAYLOADS, REFUSALS, CONDITION_CODES].flatMap(Object.keys);
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("every link in the manual leads to a page, and to a heading on it", () => {
  const pages = [".", "docs"].flatMap((dir) =>
    readdirSync(dir)
      .filter((name) => name.endsWith(".md"))
      .map((name) => join(dir, name)),
  );
  const anchorOf = ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-");
  const isSound = (page, file, anchor) => {
    const target = file ? join(dirname(page), file) : page;
    return (
      existsSync(target) && (!anchor || Array.from(read(target).matchAll(/^#+ (.*)/gm), anchorOf).includes(anchor))
    );
  };
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => !isSound(page, file, anchor))
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});
