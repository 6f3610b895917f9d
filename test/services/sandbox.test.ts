import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { openSandbox } from "../../src/sandbox/open.ts";
import { folderOf } from "../reports/support.ts";
import { behavesAsASandbox, shell } from "../sandbox/behaviour.ts";
import { scratch } from "../support/scratch.ts";

const sandbox = await openSandbox();
const outputOf = async (script, options) => `${(await sandbox.run(shell(script, options))).stdout}`;

afterEach(() => vi.unstubAllEnvs());
behavesAsASandbox(() => sandbox);

test("sees its own folder and no other, and leaves nothing in it", async () => {
  const other = folderOf({ "key.jwk": "secret" });
  const cwd = folderOf({ mine: "mine\n" });
  expect(await outputOf(`cat ${other}/key.jwk mine; ls -A; echo x >${other}/new`, { cwd })).toBe("mine\nmine\n");
  expect(existsSync(join(other, "new"))).toBe(false);
});

test("of the user's home, sees only the toolchains on PATH", async () => {
  const home = folderOf({
    ".ssh/id": "secret",
    "lib/notes": "secret",
    "bin/other": "",
    ".tool/credentials": "secret",
    ".tool/lib/data": "library",
    ".tool/bin/tool": '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"',
  });
  chmodSync(join(home, ".tool/bin/tool"), 0o755);
  vi.stubEnv("HOME", home);
  vi.stubEnv("PATH", `${home}/.tool/bin:${home}/bin:${home}:${process.env.PATH}`);
  expect(await outputOf(`tool; cd ${home}; cat .ssh/id .tool/credentials lib/notes`)).toBe("library");
});

test("hidden paths stay hidden inside what may be read, which cannot be written", async () => {
  const cwd = folderOf({ shown: "shown", "key.jwk": "secret", "home/secrets/key": "secret" });
  const hide = [join(cwd, "key.jwk"), join(cwd, "home")];
  expect(await outputOf("echo x >shown; cat shown key.jwk home/secrets/key", { cwd, hide, write: [] })).toBe("shown");
  expect(readFileSync(join(cwd, "shown"), "utf8")).toBe("shown");
});

test("sees none of the worker's processes", async () => {
  const commandLines = await outputOf("cat /proc/[0-9]*/cmdline");
  expect(commandLines).toContain("cmdline");
  expect(commandLines).not.toContain("--settings");
});

async function serverSaying(word) {
  const server = createServer((_, response) => response.end(word)).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

test("concurrent commands each reach only their own hosts, and only through the proxy", async () => {
  const [a, b] = await Promise.all([serverSaying("a"), serverSaying("b")]);
  const script = `for host in ${a} ${b}; do curl -fs http://$host; curl -fs --noproxy '*' http://$host; done`;
  const outputs = await Promise.all([[a], [b], []].map((network) => outputOf(script, { network })));
  expect(outputs).toEqual(["a", "b", ""]);
});

test("a test may serve and call its own loopback port", async () => {
  const serve = `const s = http.createServer((_, r) => r.end("own")).listen(8080, "127.0.0.1", () =>
    child_process.exec("curl -fs http://127.0.0.1:8080", (_, out) => { console.log(out); s.close(); }))`;
  expect(await outputOf("", { argv: ["node", "-e", serve] })).toBe("own\n");
});

test("refuses to open without its programs, and says what to install", async () => {
  const bare = scratch();
  execFileSync("sh", ["-c", 'ln -s $(which rm mkfifo) "$1"', "sh", bare]);
  vi.stubEnv("PATH", bare);
  const remedy = expect.stringContaining("install bubblewrap");
  await expect(openSandbox()).rejects.toMatchObject({ code: "sandbox_unavailable", remedy });
});

test("a host that it cannot enforce is the sandbox's fault, not the command's", async () => {
  await expect(sandbox.run(shell("true", { network: ["*"] }))).rejects.toMatchObject({ code: "sandbox_unavailable" });
});
