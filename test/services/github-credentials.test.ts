import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectForge } from "../../src/forge/connect.ts";
import { remoteOf } from "../../src/home/credentials.ts";
import { Home } from "../../src/home/home.ts";
import { APPS, createGitHubWorld, refusal } from "../support/github.ts";
import { REPOSITORY, refused } from "../support/world.ts";

async function setUp(forge) {
  const world = await createGitHubWorld({ forge }, { start: false });
  const policy = new Home(world.home).current().policies.get(REPOSITORY);
  const connect = (purpose) => connectForge({ home: world.home, repository: REPOSITORY, policy, purpose });
  const listPulls = async (forge) => (await forge.octokit.rest.pulls.list(forge.repo)).data;
  return { world, github: world.github, policy, connect, listPulls };
}

test("a token is minted once, for one repository and what its purpose needs", async () => {
  const { github, connect, listPulls } = await setUp();
  github.apps.get(1).permissions = { metadata: "read", contents: "read", pull_requests: "write", issues: "write" };
  const forge = await connect("read");

  await Promise.all([listPulls(forge), listPulls(forge)]);

  expect(github.callsTo("apps/create-installation-access-token").map(({ body }) => body)).toEqual([
    { repositories: ["books"], permissions: { metadata: "read", ...APPS.read } },
  ]);
});

test("a token that has expired is replaced, and the call made again", async () => {
  const { github, connect, listPulls } = await setUp();
  const forge = await connect("read");
  await listPulls(forge);
  for (const holder of github.tokens.values()) holder.expires = 0;

  expect(await listPulls(forge)).toEqual([]);
  expect(github.callsTo("pulls/list").map(({ status }) => status)).toEqual([200, 401, 200]);
});

test.each(["contents", "administration"])("the API will not use an App that may write %s", async (power) => {
  const { github, connect, listPulls } = await setUp();
  github.apps.get(3).permissions[power] = "write";

  expect((await refused(listPulls(await connect("publish")), "config_invalid")).message).toContain(`write ${power}`);
  expect(github.tokens.size).toBe(0);
});

test("the API does not fetch while the pushing App's key is in its folder", async () => {
  const { world, github, policy } = await setUp();
  const remote = remoteOf(world.home, "api", REPOSITORY, policy.remote, policy.forge);
  world.write("secrets/api/app-2.pem", github.apps.get(2).privateKey);
  expect((await refused(remote.credential(), "remote_unavailable")).message).toContain("the App that pushes");

  rmSync(join(world.home, "secrets/api/app-2.pem"));
  expect(github.tokens.get((await remote.credential()).token).permissions.contents).toBe("read");
});

test("an App's key is read as Windows saves it, and a wrong file is named but not quoted", async () => {
  const { world, github, connect, listPulls } = await setUp();
  world.write("secrets/api/app-1.pem", "client secret hunter2");
  const { message } = await refused(listPulls(await connect("read")), "config_invalid");
  expect(message).toMatch(/^\S+app-1.pem is not a private key in PEM.$/);

  world.write("secrets/api/app-1.pem", `\ufeff${github.apps.get(1).privateKey.replaceAll("\n", "\r\n")}`);
  expect(await listPulls(await connect("read"))).toEqual([]);
});

test("with no App a purpose uses its own token, and never another's", async () => {
  const { world, github, connect, listPulls } = await setUp({ apps: undefined });
  world.write("secrets/api/books.token", github.addToken("reader", APPS.read));

  expect(await listPulls(await connect("read"))).toEqual([]);
  expect((await refused(connect("publish"), "config_invalid")).remedy).toContain("secrets/api/publish/books.token");
});

test.each([
  [
    "primary",
    403,
    "API rate limit exceeded",
    { "x-ratelimit-remaining": 0, "x-ratelimit-reset": Math.ceil(Date.now() / 1000) + 900 },
    600,
  ],
  ["secondary", 403, "You have exceeded a secondary rate limit", { "retry-after": 300 }, 290],
  ["unexplained", 429, "Too many requests", {}, 50],
])("after the %s rate limit, no call is made until it lifts", async (_, status, message, headers, seconds) => {
  const { github, connect, listPulls } = await setUp();
  const forge = await connect("read");
  github.failNext("pulls/list", refusal(status, message, headers));

  expect((await refused(listPulls(forge), "forge_failed")).retryAt).toBeGreaterThan(Date.now() + seconds * 1000);
  await refused(listPulls(forge), "forge_failed");
  expect(github.callsTo("pulls/list")).toHaveLength(1);
});

test("a read whose reply is lost is made again, and a write is not", async () => {
  const { github, connect, listPulls } = await setUp();
  const forge = await connect("publish");
  github.failNext("pulls/list", "drop-reply");
  github.failNext("issues/create", "drop-reply");

  expect(await listPulls(forge)).toEqual([]);
  await refused(forge.octokit.rest.issues.create({ ...forge.repo, title: "Once" }), "forge_failed");
  expect(github.issues).toHaveLength(1);
});
