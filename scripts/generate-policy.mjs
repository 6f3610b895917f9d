// Writes schemas/*.json and the table of sensitive paths in docs/policy.md from the source.
// Run: npm run build && node scripts/generate-policy.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as z from "zod";

const inProject = (file) => new URL(`../${file}`, import.meta.url);

function jsonSchema(schema, title) {
  // Draft 7 is the newest that YAML editors widely support.
  const generated = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
  return `${JSON.stringify({ title, ...generated }, null, 2)}\n`;
}

function sensitiveTable({ SENSITIVE, words }) {
  const rows = Object.entries(SENSITIVE).flatMap(([group, { why, paths, also }]) => [
    [`**${group}**`, `${why} ${also ? `It includes ${also}.` : ""}`.trim()],
    ...Object.entries(paths).map(([topic, patterns]) => [topic, `\`${words(patterns).join("` `")}\``]),
  ]);
  return [["Group", "Paths"], ["---", "---"], ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** What each generated file should hold. `load` imports a module by its path under src/, without the extension. */
export async function generate(load) {
  const table = sensitiveTable(await load("policy/sensitive"));
  const page = readFileSync(inProject("docs/policy.md"), "utf8");
  return {
    "schemas/policy.json": jsonSchema((await load("policy/schema")).policySchema, "promotion-gate policy"),
    "schemas/key.json": jsonSchema((await load("policy/identity")).identitySchema, "promotion-gate key file"),
    "docs/policy.md": page.replace(/(?<=<!-- generated.*-->\n)[\s\S]*?(?=<!-- end -->)/, () => `${table}\n`),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const files = await generate((module) => import(inProject(`dist/${module}.js`)));
  for (const [file, text] of Object.entries(files)) writeFileSync(inProject(file), text);
}
