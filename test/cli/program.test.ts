import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadProgram } from "../../dist/cli/program.js";
import { generateKey } from "../../src/records/signer.ts";
import { GATE } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";
import { Shell } from "./shell.ts";

/** A gate that hangs up on every caller. */
async function brokenGate() {
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, [Symbol.dispose]: () => server.close() };
}

function withKey() {
  const shell = new Shell(scratch());
  return shell.with({ env: { GATE_KEY: shell.write("key.jwk", JSON.stringify(generateKey())) } });
}

test("every command has a summary, a description and an example of itself", async () => {
  const below = (parent) => parent.commands.flatMap((command) => [command, ...below(command)]);
  const commands = below(await loadProgram());
  const lacking = commands.filter(
    (c) => !c.summary() || !c.description() || !c.examples.some((e) => e.includes(c.path)),
  );
  expect(commands.map(({ path }) => path)).toContain("gate key new");
  expect(lacking.map(({ path }) => path)).toEqual([]);
});

test("the reference page is what the commands generate", async () => {
  const script = fileURLToPath(new URL("../../scripts/generate-cli.mjs", import.meta.url));
  expect(await new Shell(scratch()).run(process.execPath, [script, "--check"])).toMatchObject({ code: 0, err: "" });
});

test("wrong usage exits 2 and says where to look", async () => {
  const shell = new Shell(scratch());
  expect(await shell.sees("aprove")).toMatchInlineSnapshot(`
    "
    error[usage]: unknown command 'aprove' (Did you mean approve?)
    hint: For options and examples, run: gate --help
    (exit 2)
    "
  `);
  expect(await shell.sees("approve", "x", "--commit", "main")).toMatchInlineSnapshot(`
    "
    error[usage]: option '--commit <sha>' argument 'main' is invalid. It must be an id, or at least its first 7 hex digits.
    hint: For options and examples, run: gate approve --help
    (exit 2)
    "
  `);
  expect(await shell.sees("status", "--json")).toMatchInlineSnapshot(`
    "
    {
      "error": {
        "code": "usage",
        "detail": "No gate is named.",
        "remedy": "Set GATE_URL, or give --url"
      }
    }
    error[usage]: No gate is named.
    hint: Set GATE_URL, or give --url
    (exit 2)
    "
  `);
});

test("a gate that does not answer exits 3", async () => {
  using gate = await brokenGate();
  const { code, err } = await withKey().gate("status", "x", "--url", gate.url);
  expect([code, err]).toEqual([3, expect.stringMatching(/^error\[unreachable\]: .*\nhint: .*\n$/)]);
});

test("a key file that is not one is named, and never quoted", async () => {
  using gate = await brokenGate();
  const shell = new Shell(scratch());
  const key = shell.write("key.jwk", '{"d": very-secret');
  expect(await shell.sees("list", "--url", gate.url, "--key", key)).toMatchInlineSnapshot(`
    "
    error[bad_input]: ~/key.jwk is not a private Ed25519 key in JWK form.
    hint: Name the .jwk file that gate key new wrote.
    (exit 1)
    "
  `);
});

test("a key pasted where its path belongs is not repeated", async () => {
  using gate = await brokenGate();
  const key = generateKey();
  const { code, err } = await new Shell(scratch(), { env: { GATE_KEY: JSON.stringify(key) } }).gate(
    "list",
    "--url",
    gate.url,
  );
  expect([code, err.includes(key.d)]).toEqual([2, false]);
});

test("gate status imports no library", async () => {
  using gate = await brokenGate();
  const shell = withKey();
  const hooks = shell.write(
    "hooks.mjs",
    `import { writeSync } from "node:fs";
     export const load = (url, context, next) => (writeSync(1, url + "\\n"), next(url, context));`,
  );
  const register = shell.write("register.mjs", `(await import("node:module")).register("file://${hooks}");`);
  const { out } = await shell.run(process.execPath, ["--import", register, GATE, "status", "x", "--url", gate.url]);
  const libraries = new Set(Array.from(out.matchAll(/node_modules\/([^/]+)/g), ([, name]) => name));
  expect([out.includes("status-only.js"), ...libraries]).toEqual([true]);
});
