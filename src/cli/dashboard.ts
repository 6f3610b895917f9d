import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { GateClient } from "../client/client.ts";

const SIGNED_IN_SECONDS = 8 * 3600;

/** The token is in the fragment, which a browser sends to no server and so to no log. */
export async function dashboardUrl(client: GateClient): Promise<string> {
  const { origin, pathname } = client.url;
  return `${origin}${pathname.replace(/\/$/, "")}/ui/#token=${await client.newToken(SIGNED_IN_SECONDS)}`;
}

function opener(): string | undefined {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BROWSER) return BROWSER;
  if (process.platform === "darwin") return "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

/** Every user of a machine can read a program's arguments, so the browser is given a private file that leads on. */
async function signpostTo(url: string): Promise<string> {
  const file = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "promotion-gate", "dashboard.html");
  const escaped = url.replace(/[&"<]/g, (char) => `&#${char.charCodeAt(0)};`);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await rm(file, { force: true });
  await writeFile(file, `<!doctype html><meta http-equiv="refresh" content="0; url=${escaped}">\n`, {
    mode: 0o600,
    flag: "wx",
  });
  return file;
}

/** Whether a browser was started. */
export async function openInBrowser(url: string): Promise<boolean> {
  const program = opener();
  if (!program) return false;
  try {
    const browser = spawn(program, [await signpostTo(url)], { detached: true, stdio: "ignore" });
    await once(browser, "spawn");
    browser.unref();
    return true;
  } catch {
    return false;
  }
}
