// Reads 50 MB reports of several shapes, each in a new process, and prints the time and peak memory.
// Run `npm run build` first. Exits 1 if any takes 200 MB or more.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const REPORT_BYTES = 50e6;
const MOST_MB = 200;

function filled(piece) {
  const count = Math.ceil(REPORT_BYTES / Buffer.byteLength(piece(100_000)));
  return Array.from({ length: count }, (_, i) => piece(100_000 + i)).join("");
}

const junit = (body) => `<testsuite name="shop">${body}</testsuite>`;
const oneTest = (body) => junit(`<testcase name="one">${body}</testcase>`);
const output = () => filled((i) => `✓ line ${i} &amp; more\n`);
const sarif = (results, rules = "") =>
  `{"version":"2.1.0","runs":[{"results":[${results}],"tool":{"driver":{"name":"lint","rules":[${rules}]}}}]}`;
const result = (i) => ({
  ruleId: `R${i % 300}`,
  message: { text: `Finding ${i}` },
  locations: [{ physicalLocation: { artifactLocation: { uri: `src/${i}.ts` }, region: { startLine: i } } }],
});
const listOf = (member) => filled((i) => `,${JSON.stringify(member(i))}`).slice(1);

const SHAPES = {
  "JUnit, passing tests": () => junit(filled((i) => `<testcase classname="cart" name="case ${i}" time="0.1"/>\n`)),
  "JUnit, failing tests": () => junit(filled((i) => `<testcase name="case ${i}"><failure>✗</failure></testcase>\n`)),
  "JUnit, one text node": () => oneTest(`<system-out>${output()}</system-out>`),
  "JUnit, one CDATA section": () => oneTest(`<system-out><![CDATA[${output()}]]></system-out>`),
  "JUnit, one attribute": () => oneTest(`<failure message="${output()}"/>`),
  "SARIF, results": () => sarif(listOf(result)),
  "SARIF, rules": () =>
    sarif(
      "",
      listOf((i) => ({ id: `R${i}`, help: { text: "Explains the rule. ".repeat(20) } })),
    ),
  "SARIF, one string": () => sarif(JSON.stringify({ message: { text: output() } })),
};

const READ = `
  import { readReports } from ${JSON.stringify(import.meta.resolve("../dist/reports/read.js"))};
  const start = performance.now();
  const { problems } = await readReports(["report"], ".");
  if (problems.length > 0) throw new Error(problems[0]);
  console.log(JSON.stringify({ ms: performance.now() - start, mb: process.resourceUsage().maxRSS * 1024 / 1e6 }));`;

const cwd = mkdtempSync(join(tmpdir(), "gate-bench-"));
try {
  for (const [shape, make] of Object.entries(SHAPES)) {
    writeFileSync(join(cwd, "report"), make());
    // Through a shell that forks: on Linux, a direct child starts with its parent's peak memory as its own.
    const args = ["-c", '"$@"; exit', "sh", process.execPath, "--input-type=module", "-e", READ];
    const { ms, mb } = JSON.parse(execFileSync("sh", args, { cwd }));
    console.log(`${shape.padEnd(26)} ${ms.toFixed(0).padStart(5)} ms ${mb.toFixed(0).padStart(4)} MB`);
    if (mb >= MOST_MB) process.exitCode = 1;
  }
} finally {
  rmSync(cwd, { recursive: true });
}
