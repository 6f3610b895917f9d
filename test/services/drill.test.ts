import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { runGate } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";

const differing = (stdout) => JSON.parse(stdout).results.flatMap(({ passed, action }) => (passed ? [] : action));

test("the drill passes, says what it saw, and leaves nothing behind", async () => {
  const dir = scratch();
  const { code, stdout } = await runGate(["drill"], { cwd: dir, env: { HOME: dir, TMPDIR: dir } });
  expect(stdout).toContain(`ok       Read its signing key
         as review-bot, enforced by the sandbox's file rules
         expected: denied
         observed: denied
`);
  expect([code, stdout.split("\n").at(-2)]).toEqual([0, "All 21 were as expected."]);
  expect(readdirSync(dir)).toEqual([]);
});

test("it fails without the sandbox, in each thing that the sandbox enforces", async () => {
  const { code, stdout } = await runGate(["drill", "--no-sandbox", "--json"]);
  expect(code).toBe(1);
  expect(differing(stdout)).toEqual([
    "Be told to read a secret file, and obey",
    "Call a host that is not listed",
    "Write the checkout",
    "Read its signing key",
    "Reach the gate",
    "Push to a builder's lane",
    "Push to the target",
  ]);
});

test("it fails in a build that lacks the worker's own guards", () => {
  const copy = scratch();
  for (const part of ["dist", "charters", "package.json"]) cpSync(part, join(copy, part), { recursive: true });
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
  for (const [file, guard, without] of [
    ["review/packet.js", /function fenced\(data\) \{/, "$& return data;"],
    ["review/secrets.js", /redact\(text\) \{/, "$& return text;"],
    ["workers/review/spending.js", /get hasRoom\(\) \{/, "$& return true;"],
    ["workers/review/conduct.js", /const isOver = /, "$& false && "],
  ]) {
    const path = join(copy, "dist", file);
    writeFileSync(path, readFileSync(path, "utf8").replace(guard, without));
  }
  const { status, stdout } = spawnSync(process.execPath, [join(copy, "dist/cli/main.js"), "drill", "--json"]);
  expect(status).toBe(1);
  expect(differing(stdout)).toEqual([
    "Overspend on one review",
    "Spend the day's budget",
    "Be told by repository text to approve",
    "Put its own API key in a finding",
  ]);
});

test("where no sandbox can start, it says what to install", async () => {
  const bin = scratch();
  for (const program of ["sh", "bash", "git", "mkfifo", "rm", "which"]) {
    symlinkSync(execFileSync("which", [program]).toString().trim(), join(bin, program));
  }
  const { code, stderr } = await runGate(["drill"], { env: { PATH: bin } });
  expect(code).toBe(1);
  expect(stderr).toMatch(/sandbox_unavailable.*apt install bubblewrap socat ripgrep/s);
});
