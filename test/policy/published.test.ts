import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../scripts/generate-policy.mjs";
import { Home } from "../../src/home/home.ts";
import { parseYaml } from "../../src/home/yaml.ts";
import { lint } from "../../src/policy/lint.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { scratch } from "../support/scratch.ts";

const inProject = (file) => join(import.meta.dirname, "../..", file);

test("the example policy and keys load, and can be met", () => {
  const dir = scratch();
  writeFileSync(join(dir, "gate.yaml"), "id: example\n");
  for (const folder of ["policy", "keys"]) cpSync(inProject(folder), join(dir, folder), { recursive: true });
  const { policies, keyring, problems } = new Home(dir).current();
  expect(problems).toEqual([]);
  expect(lint(policies.get("payments-service"), keyring)).toEqual({ errors: [], warnings: [] });
});

test("the policy that opens the manual is valid", () => {
  const [, text] = /```yaml\n(.*?)```/s.exec(readFileSync(inProject("docs/policy.md"), "utf8"));
  expect(parseYaml(policySchema, "shop.yaml", text)).toMatchObject({ ok: true });
});

test("the JSON Schemas and the table of sensitive paths are up to date", async () => {
  const files = await generate((module) => import(inProject(`src/${module}.ts`)));
  expect(files["docs/policy.md"]).toContain("`package-lock.json`");
  for (const [file, text] of Object.entries(files)) {
    expect(readFileSync(inProject(file), "utf8"), "run: npm run build && node scripts/generate-policy.mjs").toBe(text);
  }
});
