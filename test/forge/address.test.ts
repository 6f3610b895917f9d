import { expect, test } from "vitest";
import { addressOf } from "../../src/forge/address.ts";
import { forge } from "../../src/policy/forge.ts";

test.each([
  ["github", "https://github.com/acme/shop.git", "https://api.github.com"],
  ["github", "git@github.com:acme/shop.git", "https://api.github.com"],
  ["github", "ssh://git@ssh.github.com:443/acme/shop", "https://api.github.com"],
  ["github", "https://acme.ghe.com/acme/shop/", "https://api.acme.ghe.com"],
  ["github", "https://code.example.com/acme/shop", "https://code.example.com/api/v3"],
  ["gitea", "https://example.com:3000/git/acme/shop.git", "https://example.com:3000/git/api/v1"],
  ["gitea", "ssh://git@example.com:2222/acme/shop.git", "https://example.com/api/v1"],
])("the API of %s follows from the remote %s", (kind, remote, api) => {
  expect(addressOf(remote, { kind })).toEqual({ kind, api, repo: { owner: "acme", repo: "shop" } });
});

test("a remote that is a path needs the address spelt out", () => {
  expect(() => addressOf("/srv/git/acme/shop.git", { kind: "gitea" })).toThrow("does not show where");
  const named = { kind: "gitea", api: "https://example.com/api/v1/", repository: "a/b" };
  expect(addressOf("/srv/shop.git", named)).toMatchObject({ api: "https://example.com/api/v1", repo: { repo: "b" } });
});

test("no token goes over plain http, except on loopback", () => {
  expect(() => addressOf("http://example.com/acme/shop", { kind: "gitea" })).toThrow("plain http");
  expect(addressOf("http://127.0.0.1:3000/acme/shop", { kind: "gitea" }).api).toBe("http://127.0.0.1:3000/api/v1");
});

test.each([
  [{ apps: { read: 1, push: 1 } }, "Create an App for push alone"],
  [{ apps: { read: 1, push: 2, publish: 2 } }, "Create an App for push alone"],
  [{ kind: "gitea", apps: { read: 1 } }, "only GitHub has Apps"],
  [{ repository: "acme/.." }, "must be owner/name"],
  [{ api: "ftp://example.com" }, "must be an https:// URL"],
])("a policy's forge may not have %j", (fields, message) => {
  expect(forge.safeParse({ kind: "github", ...fields }).error.message).toContain(message);
});
