// Works out what a change of 5,000 files requires under 1,000 rules, beside `git diff --numstat` on the same change.
// Run `npm run build` first. Exits 1 if even the first run, which compiles the policy, takes 5 times as long as git.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { demandsOf } from "../dist/policy/demands.js";
import { policySchema } from "../dist/policy/schema.js";

const pathOf = (i) => `packages/p${i % 50}/src/m${i % 400}/file${i}_name.${["ts", "md", "go", `e${i % 200}`][i % 4]}`;
const paths = Array.from({ length: 5000 }, (_, i) => pathOf(i)).sort();

const patternOf = (i) =>
  [
    `/packages/p${i % 60}/src/m${i}/`,
    `*.e${i}`,
    `m${i}/`,
    `**/src/**/file${i}*.ts`,
    `*le${i}_*`,
    `/packages/*/src/m${i}/*`,
    `file${i}?_*.go`,
    `/packages/p${i % 50}/**/*.md`,
  ][i % 8];
const ruleOf = (i) => ({ name: `r${i}`, paths: [patternOf(i)], except: i % 3 ? [] : ["*.md"], require: ["people"] });

const policy = policySchema.parse({
  version: 1,
  remote: "/srv/git/shop.git",
  target: "refs/heads/main",
  builders: { alex: { refs: "refs/heads/alex/" } },
  reviews: { correctness: { reviewers: ["rita"] } },
  approvals: { people: { approvers: ["dana"] } },
  require: ["correctness"],
  sensitive: { require: ["people"] },
  rules: Array.from({ length: 1000 }, (_, i) => ruleOf(i)),
});

function time(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}
const median = (work) => Array.from({ length: 9 }, () => time(work)).sort((a, b) => a - b)[4];

function commit(version) {
  const files = paths.map(
    (path) => `M 100644 inline ${path}\ndata <<.\n${path}\n${"line\n".repeat(10)}${version}\n.\n`,
  );
  return `commit refs/heads/main\ncommitter A <a@example.invalid> 1 +0000\ndata 0\n${files.join("")}`;
}

const dir = mkdtempSync(join(tmpdir(), "gate-bench-"));
const git = (args, input) => execFileSync("git", ["-C", dir, ...args], { input });
git(["init", "-q", "--bare"]);
git(["fast-import", "--quiet"], commit(1) + commit(2));
const gitMs = median(() => git(["diff", "--numstat", "main~", "main"]));
rmSync(dir, { recursive: true });

const files = paths.map((path) => ({ path, oldMode: "100644", newMode: "100644", content: "text" }));
const run = (files) => demandsOf({ policy, change: { files, interim: [] }, builder: { name: "alex", teams: [] } });
const firstMs = time(() => run(files));
const laterMs = median(() => run(files));
const oneFileMs = median(() => files.map((file) => run([file]))) / files.length;

console.log(`git diff --numstat  ${gitMs.toFixed(1)} ms`);
console.log(`first run           ${firstMs.toFixed(1)} ms, ${(firstMs / gitMs).toFixed(1)} times git`);
console.log(`later runs          ${laterMs.toFixed(1)} ms, ${(laterMs / gitMs).toFixed(1)} times git`);
console.log(`one file            ${(oneFileMs * 1000).toFixed(1)} µs`);
if (firstMs >= 5 * gitMs) process.exitCode = 1;
