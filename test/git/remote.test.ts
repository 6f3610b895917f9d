import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { accessTo } from "../../src/git/remote.ts";
import { remoteOf } from "../../src/home/credentials.ts";
import { serveGit } from "../support/git-server.ts";
import { mirrored } from "../support/mirrored.ts";
import { scratch } from "../support/scratch.ts";

const WEB = "https://git.example.invalid/shop.git";
const token = async () => ({ kind: "token", username: "gate", token: "s3cret" });

function homeWith(files) {
  const home = scratch();
  for (const side of ["api", "promoter"]) mkdirSync(join(home, "secrets", side), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(home, "secrets", name), content);
  return home;
}

test("a token goes with the first request, and into no argument or file", async () => {
  const { mirror, server, push, candidate, useToken } = await mirrored("http", { readToken: "s3cret" });
  const start = vi.spyOn(mirror.git, "start");
  useToken("s3cret");

  expect(await push(await candidate())).toEqual({ outcome: "moved" });

  const forms = ["s3cret", btoa("gate:s3cret")];
  expect(new Set(server.requests.map(({ credential }) => credential))).toEqual(new Set(["gate:s3cret"]));
  expect(start.mock.calls.flatMap(([args]) => args).join(" ")).not.toMatch(new RegExp(forms.join("|")));
  expect(() => execFileSync("grep", ["-rF", forms.join("\n"), mirror.git.dir])).toThrow(
    expect.objectContaining({ status: 1 }),
  );
});

test("a replaced token takes effect at once, and a refused one says what to do", async () => {
  const { fetch, useToken } = await mirrored("http", { readToken: "s3cret" });
  useToken("s3cret");
  await fetch();
  useToken("expired");
  await expect(fetch()).rejects.toMatchObject({
    code: "remote_unavailable",
    message: expect.stringContaining("HTTP 401"),
    remedy: expect.stringContaining("credential that it accepts"),
  });
});

test("a token does not follow a redirect", async () => {
  const { repo, server, fetch, useToken } = await mirrored("http");
  const elsewhere = await serveGit(repo.dir);
  server.redirect = new URL(elsewhere.url).origin;
  useToken("s3cret");
  await expect(fetch()).rejects.toMatchObject({ remedy: expect.stringContaining("redirect") });
  expect(elsewhere.requests).toEqual([]);
});

test.each([
  ["ext::true", /not an address/],
  ["https::https://git.example.invalid/a", /not an address/],
  ["ftp://git.example.invalid/a", /not an address/],
  ["--version", /not an address/],
  ["https://", /not an address/],
  ["https://me:s3cret@git.example.invalid/a", /^The remote has a password in its URL.$/],
  ["http://git.example.invalid/a", /plain http/],
  ["http://localhost.example.invalid/a", /plain http/],
  ["git@git.example.invalid:a.git", /no key/],
])("%s is refused before git runs", async (url, words) => {
  await expect(accessTo({ url, credential: token })).rejects.toThrow(words);
});

test("proxy settings reach git, and the rest of the environment does not", async () => {
  vi.stubEnv("HTTPS_PROXY", "http://proxy.example.invalid").stubEnv("GIT_SSL_NO_VERIFY", "1");
  const { env } = await accessTo({ url: WEB, credential: token }).finally(vi.unstubAllEnvs);
  expect([env.HTTPS_PROXY, env.GIT_SSL_NO_VERIFY]).toEqual(["http://proxy.example.invalid", undefined]);
});

test.each([
  ["abc", "x-access-token"],
  ["\uFEFFabc \r\n\r\n", "x-access-token"],
  ["me@example.invalid:abc\n", "me@example.invalid"],
])("the token file %j is read", async (text, username) => {
  const remote = remoteOf(homeWith({ "api/shop.token": text }), "api", "shop", WEB);
  expect(await remote.credential()).toEqual({ kind: "token", username, token: "abc" });
});

test.each(["", "abc\ndef", "me:", Buffer.from("\uFEFFabc", "utf16le")])(
  "the token file %j is refused",
  async (text) => {
    const remote = remoteOf(homeWith({ "api/shop.token": text }), "api", "shop", WEB);
    await expect(remote.credential()).rejects.toThrow("one line of UTF-8");
  },
);

test("each side has only its own credentials, read afresh", async () => {
  const home = homeWith({ "promoter/shop.token": "push", "api/shop.ssh-key": "key" });
  const api = remoteOf(home, "api", "shop", WEB);
  expect(await api.credential()).toEqual({ kind: "none" });
  writeFileSync(join(home, "secrets/api/shop.token"), "read");
  expect(await api.credential()).toMatchObject({ token: "read" });
  await expect(remoteOf(home, "api", "shop", "git@host.invalid:a").credential()).rejects.toThrow(
    /known_hosts is missing/,
  );
  expect(remoteOf(home, "api", "shop", "shop.git").url).toBe(join(home, "shop.git"));
});
