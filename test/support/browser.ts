import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

let browser: ReturnType<typeof chromium.launch> | undefined;

afterAll(async () => (await browser)?.close());

function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((dir) => join(dir, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("These tests need chromium on PATH: apt-get install chromium");
  const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"].map((it) => `--disable-${it}`);
  return chromium.launch({ executablePath, args: [...quiet, "--no-first-run"] });
}

/** A tab. The test fails if it raises an error, breaks its security policy, or does anything but read from the gate. */
export async function newTab(world, options = {}) {
  browser ??= launch();
  const context = await (await browser).newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (line) => /Content Security|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    const { origin, protocol, search } = new URL(request.url());
    const isOwn = origin === world.url || protocol === "file:";
    if (!isOwn || request.method() !== "GET" || search.includes("eyJ")) faults.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

/** The dashboard, signed in as `name`. */
export async function dashboard(world, name, options) {
  const page = await newTab(world, options);
  await page.goto(`${world.url}/ui/#token=${await world.as(name).newToken()}`);
  await page.locator("h1").waitFor();
  return page;
}

export const visit = (page, fragment) => page.evaluate((hash) => location.assign(hash), fragment);

/** Waits until the page holds this text. */
export const sees = (page, text, where = "main") =>
  expect.poll(() => page.locator(where).first().innerText(), { timeout: 70_000 }).toContain(text);
