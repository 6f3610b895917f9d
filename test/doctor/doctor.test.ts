import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { doctor } from "../support/doctor.ts";
import { Issuer } from "../support/issuer.ts";
import { GIT_ENV } from "../support/repo.ts";
import { createWorld, GATE_ID, POLICY, REPOSITORY } from "../support/world.ts";

const [READ, PUSH] = ["secrets/api", "secrets/promoter"].map((folder) => `${folder}/${REPOSITORY}.token`);

async function overHttp() {
  const world = await createWorld({}, { http: { readToken: "reads-1", pushToken: "pushes-1" }, start: false });
  world.write(READ, "reads-1");
  world.write(PUSH, "pushes-1");
  return world;
}

test("tells a client about its key, its clock and the gate", async () => {
  const world = await createWorld();
  const { code, stdout } = await world.gate(["doctor"], { as: "maya" });
  const shown = stdout
    .replaceAll(world.url, "URL")
    .replaceAll(world.dir, "DIR")
    .replace(/git is .*/, "git is VERSION");
  expect([code, shown]).toMatchInlineSnapshot(`
    [
      0,
      "ok  git       git is VERSION
    ok  clock     This clock is within 60 s of that of URL.
    ok  key file  Only its owner can open DIR/maya.jwk.
    ok  gate      URL is the gate test-gate.
    ok  identity  The gate knows this key as maya: approver, operator.

    5 ok, 0 failed, 0 unknown.
    ",
    ]
  `);

  chmodSync(join(world.dir, "maya.jwk"), 0o644);
  world.enrol("maya", {}, { revoked: true });
  expect((await doctor(world, [], { as: "maya" })).status).toMatchObject({ "key file": "failed", identity: "failed" });
  await world.stop();
  expect((await doctor(world, [], { as: "maya" })).status).toMatchObject({ gate: "failed", clock: "unknown" });
});

test("fails an old git, a sandbox that does not start, and a clock that is off", async () => {
  const world = await createWorld({}, { start: false });
  const bin = join(world.dir, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "git"), "#!/bin/sh\necho git version 2.38.1\n", { mode: 0o755 });
  const headers = { "content-type": "application/json", date: new Date(Date.now() + 3_600_000).toUTCString() };
  const server = createServer((_, response) => response.writeHead(200, headers).end('{"id":"ahead"}'));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const { status, said } = await doctor(world, ["--url", `http://127.0.0.1:${server.address().port}`], {
    env: { PATH: bin },
  });
  expect(status).toEqual({ git: "failed", sandbox: "failed", clock: "failed", gate: "ok" });
  expect(said("clock")).toMatch(/3\d{3} s behind/);
});

test("tries each credential with no push and no download, and admits what plain git cannot show", async () => {
  const world = await overHttp();
  (await new Issuer().start()).enrol(world);
  const refs = world.remote.git(["for-each-ref"]);
  const { status, rules } = await doctor(world);
  expect(status).toMatchObject({
    configuration: "ok",
    "file modes": "ok",
    "promoter's secrets": "ok",
    "promoter's account": "unknown",
    "agents' reach": "unknown",
    clock: "ok",
    issuer: "ok",
    remote: "ok",
    "read credential": "ok",
    "push credential": "ok",
    protection: "unknown",
    bypass: "unknown",
  });
  expect(rules).toContain("git config receive.denyNonFastForwards true");

  world.write(READ, "someone:pushes-1");
  const shared = await doctor(world);
  expect(shared.status).toMatchObject({ "read credential": "failed", "promoter's secrets": "failed" });
  expect(shared.stdout).not.toContain("pushes-1");
  expect(world.remote.git(["for-each-ref"])).toBe(refs);
  expect(world.server.requests.filter(({ url }) => url.endsWith("/git-receive-pack"))).toEqual([]);
});

test("does not take a broken remote for a safe credential", async () => {
  const world = await overHttp();
  world.write(PUSH, "reads-1");
  expect((await doctor(world)).status["push credential"]).toBe("failed");
  world.write(READ, "expired");
  expect((await doctor(world)).status).toMatchObject({ remote: "failed", "read credential": "unknown" });
});

test("reads the settings of a remote that is a folder, and its fixes work", async () => {
  const world = await createWorld({}, { start: false });
  chmodSync(join(world.home, "secrets/promoter"), 0o755);
  chmodSync(join(world.home, "keys/maya.yaml"), 0o666);
  const { status, rules, stdout } = await doctor(world);
  expect(status).toMatchObject({ protection: "failed", "file modes": "failed", "read credential": "failed" });

  const { fix } = JSON.parse(stdout).findings.find(({ check }) => check === "file modes");
  execFileSync("sh", ["-ec", [fix, ...rules].join("\n")], { cwd: world.remote.dir, env: GIT_ENV });
  expect((await doctor(world)).status).toMatchObject({ protection: "ok", "file modes": "ok" });
});

test("looks at the folders that git and the gate really use, however they are named", async () => {
  const world = await createWorld({}, { start: false });
  world.setPolicy({ remote: `file://${world.remote.dir.replace(/e\.git$/, "%65")}` });
  const open = join(world.dir, "open");
  mkdirSync(open);
  chmodSync(open, 0o777);
  renameSync(world.home, join(open, "home"));
  symlinkSync(join(open, "home"), world.home);

  const { status, said } = await doctor(world);
  expect(status).toMatchObject({ remote: "ok", "read credential": "failed", "push credential": "ok" });
  expect(said("file modes")).toContain(`chmod go-w ${open}`);
});

test("sends one forge's admin token to no other", async () => {
  const world = await overHttp();
  const forgeAt = (path) => ({ kind: "gitea", api: `${world.server.url}/${path}`, repository: "acme/books" });
  world.setPolicy({ forge: forgeAt("one") });
  world.write("policy/other.yaml", { ...POLICY, remote: `${world.server.url}/other.git`, forge: forgeAt("two") });
  world.write("../admin.token", "admin-1");

  const { stderr } = await world.gate(["doctor", "--home", world.home, "--admin-token", "admin.token"]);
  expect(stderr).toContain("the token was sent to none");
  expect(world.server.requests.filter(({ url }) => url.includes("/repos/"))).toEqual([]);
});

test("says that the gate is advisory where agents share its account", async () => {
  const world = await createWorld({}, { start: false });
  expect((await doctor(world, undefined, { as: "ada" })).said("agents' reach")).toMatch(/key of ada.*advisory/);
  world.write(`../.config/promotion-gate/${GATE_ID}/bo.jwk`, world.keys.bo);
  expect((await doctor(world)).said("agents' reach")).toMatch(/key of bo.*advisory/);
  execFileSync("sh", ["-ec", 'git init -q && git remote add origin "$0"', world.remoteUrl], {
    cwd: world.home,
    env: GIT_ENV,
  });
  expect((await doctor(world)).said("agents' reach")).toMatch(/inside a clone of books.*advisory/);
});

test("reports a home that is missing or invalid, and goes on", async () => {
  const world = await createWorld({ target: "refs/heads/trunk" }, { start: false });
  world.write("keys/ci.yaml", "kind: robot");
  expect((await doctor(world)).status).toMatchObject({ configuration: "failed", remote: "failed" });
  expect((await doctor(world, ["--home", "nowhere"])).status).toMatchObject({ git: "ok", home: "failed" });
});
