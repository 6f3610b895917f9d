import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { mirrored } from "../support/mirrored.ts";
import { scratch } from "../support/scratch.ts";

afterEach(() => void vi.unstubAllEnvs());

async function overTls() {
  const dir = scratch();
  const [key, cert] = [join(dir, "key.pem"), join(dir, "cert.pem")];
  const flags = "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...flags, "-keyout", key, "-out", cert], { stdio: "pipe" });
  const tls = { key: readFileSync(key), cert: readFileSync(cert) };
  return { cert, ...(await mirrored("http", { tls, readToken: "r3ad", pushToken: "pu5h" })) };
}

test.each(["GIT_SSL_CAINFO", "SSL_CERT_FILE"])("with the authority in %s, only the push token pushes", async (name) => {
  const { cert, repo, push, candidate, useToken } = await overTls();
  vi.stubEnv("GIT_SSL_CAINFO", undefined).stubEnv(name, cert);
  useToken("r3ad");
  const to = await candidate();
  expect(await push(to)).toMatchObject({ outcome: "refused" });
  useToken("pu5h");
  expect([await push(to), repo.tip()]).toEqual([{ outcome: "moved" }, to]);
});

test("a server with an unknown certificate never sees the token", async () => {
  const { server, fetch, useToken } = await overTls();
  useToken("r3ad");
  await expect(fetch()).rejects.toMatchObject({ remedy: expect.stringContaining("GIT_SSL_CAINFO") });
  expect(server.requests).toEqual([]);
});
