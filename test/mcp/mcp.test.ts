import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { encryptKey } from "../../src/home/private-key.ts";
import { eventually, GATE } from "../support/processes.ts";
import { GIT_ENV } from "../support/repo.ts";
import { createWorld, finding } from "../support/world.ts";

async function agent(world, name) {
  const client = new Client({ name: "test", version: "1" });
  const env = { PATH: process.env.PATH, ...world.envOf(name) };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [GATE, "mcp"], env, cwd: world.dir }),
  );
  onTestFinished(() => client.close());
  const call = (tool, input = {}) => client.callTool({ name: tool, arguments: input });
  return {
    client,
    call,
    tools: async () => (await client.listTools()).tools.map((tool) => tool.name).sort(),
    result: async (tool, input) => (await call(tool, input)).structuredContent,
  };
}

test("a builder proposes, reads what was found, retries and withdraws", async () => {
  const world = await createWorld();
  const ada = await agent(world, "ada");
  expect(await ada.tools()).toEqual(["findings", "propose", "retry", "status", "wait", "withdraw"]);
  expect(ada.client.getInstructions()).toContain("refs/heads/agents/ada/");

  const directory = join(world.dir, "clone");
  execFileSync("git", ["clone", "-q", world.remote.dir, directory], { env: GIT_ENV });
  const git = (...args) => execFileSync("git", args, { cwd: directory, env: GIT_ENV, stdio: "pipe" });
  git("switch", "-c", "agents/ada/greet");
  writeFileSync(join(directory, "README.md"), "hello\n");
  git("commit", "-am", "Greet");
  expect(await ada.call("propose", { directory })).toMatchObject({
    isError: true,
    structuredContent: { error: { code: "source_moved", remedy: expect.stringContaining("git push") } },
  });

  git("push", "origin", "HEAD");
  const { request_id, candidate_commit, ...status } = await ada.result("propose", { directory });
  expect(status).toMatchObject({ title: "Greet", state: "waiting" });
  await world.attest(candidate_commit, { result: "failed" });
  expect(await ada.result("wait", { request_id })).toMatchObject({ state: "blocked" });
  expect(await ada.result("retry", { request_id, requirement: "unit", reason: "A flake" })).toMatchObject({
    state: "waiting",
  });
  expect(await ada.result("findings", { request_id })).toMatchObject({ revision: 1, findings: [] });
  expect(await ada.result("withdraw", { request_id, reason: "Not needed" })).toMatchObject({ state: "withdrawn" });
  expect(await ada.result("status", { request_id: "other" })).toMatchObject({ error: { code: "not_found" } });
  expect(await ada.call("status", { request_id, extra: 1 })).toMatchObject({ isError: true });
});

test("a reviewer claims a job, keeps it while it works, and its verdict follows from its findings", async () => {
  const world = await createWorld({}, { settings: { lease_seconds: 3 } });
  const rita = await agent(world, "rita");
  expect(await rita.tools()).toEqual(["claim", "findings", "packet", "status", "verdict", "wait"]);
  const { inputSchema } = (await rita.client.listTools()).tools.find(({ name }) => name === "verdict");
  expect(inputSchema.properties.findings.items.required).toEqual(["severity", "path", "claim", "evidence"]);
  expect(await rita.result("claim")).toEqual({ job: null });

  const change = await world.propose();
  await world.attest(change.candidate);
  const { job } = await rita.result("claim", { seconds: 30 });
  expect(await rita.result("verdict", { job_id: job.id, findings: [] })).toMatchObject({ error: { code: "usage" } });
  expect((await rita.call("packet", { job_id: job.id })).content[0].text).toContain("+edit 1");

  await eventually(() => Date.now() > Date.parse(job.expires_at) + 1000);
  expect(await world.as("remy").claim()).toBeUndefined();
  expect((await rita.result("claim")).job.id).toBe(job.id);
  const findings = [finding({ severity: "P1", lines: "10" })];
  expect(await rita.result("verdict", { job_id: job.id, findings })).toMatchObject({ verdict: "changes_requested" });
  await world.held(change, "changes_requested");
  expect(await rita.result("verdict", { job_id: job.id, findings: [] })).toMatchObject({
    error: { code: "not_found" },
  });
});

test("an agent that goes away hands its job back", async () => {
  const world = await createWorld();
  await world.attest((await world.propose()).candidate);
  const rita = await agent(world, "rita");
  const { job } = await rita.result("claim", { seconds: 30 });
  await rita.client.close();
  expect(await world.as("remy").claim({ wait: 30 })).toMatchObject({ commit: job.commit, attempt: 1 });
});

test("a runner's key only reads, and the server ends with its input", async () => {
  const world = await createWorld();
  expect(await (await agent(world, "ci")).tools()).toEqual(["findings", "status", "wait"]);
  expect(await world.gate(["mcp"], { as: "ci" })).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("a person's key is refused, plain or encrypted, and nothing is asked", async () => {
  const world = await createWorld();
  const [key, passphrase] = [join(world.dir, "sealed.jwk"), join(world.dir, "passphrase")];
  writeFileSync(key, JSON.stringify(encryptKey(world.keys.noor, "open sesame")));
  writeFileSync(passphrase, "open sesame\n");
  for (const args of [[], ["--key", key], ["--key", key, "--passphrase-file", passphrase]]) {
    expect(await world.gate(["mcp", ...args], { as: "noor" })).toEqual({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("never hold a person's key"),
    });
  }
});
