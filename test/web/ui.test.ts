import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { createWorld } from "../support/world.ts";

test("gate ui prints a signed-in address, and gives the browser only a private file", async () => {
  const world = await createWorld();
  const [browser, seen] = [join(world.dir, "browser"), join(world.dir, "seen")];
  writeFileSync(browser, '#!/bin/sh\nprintf %s "$*" > "$HOME/draft" && mv "$HOME/draft" "$HOME/seen"\n', {
    mode: 0o755,
  });
  const { code, stdout } = await world.gate(["ui"], { as: "maya", env: { BROWSER: browser } });
  const [address, token] = stdout.trim().split("#token=");
  expect([code, address]).toEqual([0, `${world.url}/ui/`]);
  const me = await fetch(`${world.url}/v1/me`, { headers: { authorization: `Bearer ${token}` } });
  expect(await me.json()).toMatchObject({ name: "maya" });

  await eventually(() => existsSync(seen));
  const file = readFileSync(seen, "utf8");
  expect(file).toBe(join(world.dir, ".cache/promotion-gate/dashboard.html"));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, "utf8")).toContain(stdout.trim());
});

test("gate ui needs no browser, and prints no address for a key that the gate refuses", async () => {
  const world = await createWorld();
  const printed = await world.gate(["ui"], { as: "rita", env: { BROWSER: join(world.dir, "absent") } });
  expect(printed).toMatchObject({ code: 0, stderr: expect.stringContaining("No browser could be started.") });
  world.enrol("rita", {}, { revoked: true });
  expect(await world.gate(["ui"], { as: "rita" })).toMatchObject({ code: 1, stdout: "" });
});

test("the gate serves the dashboard's own files and no others", async () => {
  const world = await createWorld();
  const page = await fetch(`${world.url}/ui`);
  expect(page.url).toBe(`${world.url}/ui/`);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none';(?!.*unsafe)/);
  const statusOf = async (file) => (await fetch(new URL(file, page.url))).status;
  const files = Array.from((await page.text()).matchAll(/(?:href|src)="(.*?)"/g), ([, file]) => file);
  expect(await Promise.all([...files, "..%2fserve.js"].map(statusOf))).toEqual([200, 200, 200, 404]);
});
