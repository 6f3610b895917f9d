// Runs the benchmarks one after another, and exits 1 if any misses its target.
// usage: npm run bench [NAME]...
import { spawnSync } from "node:child_process";
import { cpus, totalmem } from "node:os";
import { fileURLToPath } from "node:url";

/** Those that need only Node and git. The others are run by name. */
const USUAL = ["life", "burst", "rounds", "intake", "policy", "reports", "interfaces", "verify", "journal", "memory"];

const { stdout: git } = spawnSync("git", ["--version"], { encoding: "utf8" });
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}, ${git.trim()}`,
);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : USUAL) {
  console.log(`\n${name}`);
  const { status } = spawnSync(process.execPath, [fileURLToPath(new URL(`${name}.mjs`, import.meta.url))], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
