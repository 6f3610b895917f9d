import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Home } from "../../src/home/home.ts";
import { decryptKey, readPrivateKey } from "../../src/home/private-key.ts";
import { readReviewerSettings } from "../../src/review/settings-file.ts";
import { Shell } from "../cli/shell.ts";
import { eventually, freePort, runGate } from "../support/processes.ts";
import { Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";

const INIT = ["init", "--home", "gate", "--id", "acme", "--name", "dana", "--remote", "https://forge.example/shop.git"];
const policyOf = (shell) => new Home(join(shell.dir, "gate")).current().policies.get("shop");

test("one command makes a fleet whose home passes its check, and says how to use each key", async () => {
  const shell = new Shell(scratch());
  writeFileSync(join(shell.dir, "passphrase"), "open sesame\n");
  const check = 'npm test -- --grep "a: b" # all';
  const fleet = ["--builders", "2", "--reviewers", "claude, codex", "--check", check, "--network", "*.example.com"];
  expect(await shell.sees(...INIT, ...fleet, "--passphrase-file", "passphrase")).toMatchInlineSnapshot(`
    "
    Made the gate acme in gate
    It protects refs/heads/main of shop, by the policy in gate/policy/shop.yaml
    If the branch has another name, such as master, correct target there.

    Give the gate its credentials:
      one that can only read in gate/secrets/api/shop.token
      one that can push in gate/secrets/promoter/shop.token

    builder-1
      lane   refs/heads/agents/builder-1/
      shell  export GATE_URL=http://127.0.0.1:8470 GATE_KEY=~/.config/promotion-gate/acme/builder-1.jwk
      MCP    {"mcpServers":{"gate":{"command":"gate","args":["mcp"],"env":{"GATE_URL":"http://127.0.0.1:8470","GATE_KEY":"~/.config/promotion-gate/acme/builder-1.jwk"}}}}

    builder-2
      lane   refs/heads/agents/builder-2/
      shell  export GATE_URL=http://127.0.0.1:8470 GATE_KEY=~/.config/promotion-gate/acme/builder-2.jwk
      MCP    {"mcpServers":{"gate":{"command":"gate","args":["mcp"],"env":{"GATE_URL":"http://127.0.0.1:8470","GATE_KEY":"~/.config/promotion-gate/acme/builder-2.jwk"}}}}

    Reviewers, whose settings and budgets are in gate/reviewers
      claude  reviews for correctness  needs ANTHROPIC_API_KEY
      codex   reviews for security     needs CODEX_API_KEY

    You are dana, who approves and operates. In your own shell, never an agent's:
      export GATE_URL=http://127.0.0.1:8470 GATE_KEY=~/.config/promotion-gate/acme/dana.jwk

    An agent that runs under this account can edit the home and read the other agents' keys, so for it the gate is advisory.

    Start the gate and its workers:
      gate serve --workers --home gate
    (exit 0)
    "
  `);
  expect(await shell.sees("policy", "check", "--home", "gate")).toContain("6 valid key files: 0 errors, 0 warnings");
  expect(policyOf(shell)).toMatchObject({
    require: ["unit", "correctness", "security"],
    checks: { unit: { run: check, network: ["*.example.com"] } },
  });
  expect(readReviewerSettings(join(shell.dir, "gate/reviewers/codex.yaml"))).toMatchObject({ budget: { day_usd: 50 } });
  const keyOf = (name) => readPrivateKey(join(shell.dir, `.config/promotion-gate/acme/${name}.jwk`));
  expect(decryptKey(await keyOf("dana"), "open sesame")).toHaveProperty("d");
  expect(await keyOf("builder-1")).toHaveProperty("d");
});

test("with no reviewer, a person approves every change", async () => {
  const shell = new Shell(scratch());
  await shell.gate(...INIT, "--builders", "1", "--no-passphrase");
  expect(policyOf(shell).require).toEqual(["maintainers"]);
  expect(await shell.sees("policy", "check", "--home", "gate")).toContain("0 errors, 0 warnings");
});

test.each([
  [["--builders", "2"], /no terminal/],
  [["--reviewers", "cluade", "--no-passphrase"], /neither a preset nor a program/],
  [["--reviewers", "./missing.sh", "--no-passphrase"], /neither a preset nor a program/],
  [["--reviewers", "claude,claude", "--no-passphrase"], /would be named claude/],
  [["--builders", "2", "--keys", "gate/private", "--no-passphrase"], /inside the gate's home/],
  [["--builders", "100000"], /100 or fewer/],
])("init %j is refused, and writes nothing", async (args, problem) => {
  const shell = new Shell(scratch());
  const before = readdirSync(shell.dir);
  expect(await shell.sees(...INIT, ...args)).toMatch(problem);
  expect(readdirSync(shell.dir)).toEqual(before);
});

test("a gate whose reviewer cannot start says why, and stops", async () => {
  const dir = scratch();
  const options = { cwd: dir, env: { HOME: dir } };
  const remote = new Repo(join(dir, "shop.git")).dir;
  const where = ["--home", "gate", "--listen", `127.0.0.1:${await freePort()}`];
  await runGate(["init", ...where, "--remote", remote, "--reviewers", "claude", "--no-passphrase"], options);
  expect(existsSync(join(dir, "gate/reviewers/claude.yaml"))).toBe(true);
  expect(await runGate(["serve", "--home", "gate", "--workers", "--no-sandbox"], options)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
});

test("a gate that starts while its reviewers are disabled comes up, and they work once they are enabled", async () => {
  const world = await createWorld({}, { settings: { workers: { keys: "..", reviewers: ["rita"] } } });
  world.envOf("rita");
  world.write("reviewers/rita.yaml", { command: ["echo", '{"findings": []}'] });
  await world.control("disable", { role: "reviewer" });
  await world.stop();
  const gate = await world.serve(["--workers", "--no-sandbox"], { env: { HOME: world.dir } });
  await eventually(
    () => gate.output.stderr.includes("it starts once it is enabled"),
    () => gate.output.stderr,
  );
  await world.control("enable", { role: "reviewer" });
  const change = await world.propose();
  await world.attest(change.candidate);
  await world.lands(change);
});
