import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/journal/database.ts";
import { eventually, freePort, GATE, spawnGate } from "../support/processes.ts";
import { GIT_ENV, MAIN, Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";

const PAGE = readFileSync(new URL("../../docs/setup.md", import.meta.url), "utf8");
const blocksOf = (language) =>
  Array.from(PAGE.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms")), (m) => m[1]);

/** Runs the page's first two steps, with its scripted reviewer, a free port, and a file for the passphrase. */
async function followPage(check) {
  const [dir, port] = [scratch(), await freePort()];
  const [bin, home] = [join(dir, "bin"), join(dir, "gate")];
  for (const folder of [bin, home]) mkdirSync(folder);
  writeFileSync(join(bin, "gate"), `#!/bin/sh\nexec "${process.execPath}" "${GATE}" "$@"\n`, { mode: 0o755 });
  for (const name of ["correct.sh", "secure.sh"]) writeFileSync(join(home, name), blocksOf("bash")[0], { mode: 0o755 });
  writeFileSync(join(dir, "passphrase"), "open sesame\n");
  const remote = new Repo(join(dir, "shop.git"));
  remote.commit(MAIN, [], { "package.json": JSON.stringify({ scripts: { test: check(dir) } }) });
  const env = { ...GIT_ENV, HOME: dir, PATH: bin + delimiter + process.env.PATH, REMOTE: remote.dir };
  const sh = (script, cwd = dir) =>
    promisify(execFile)("sh", ["-ec", script.replaceAll(":8470", `:${port}`)], { cwd, env });

  const [init, serve, land] = blocksOf("sh");
  const unattended = "--listen 127.0.0.1:8470 --passphrase-file ../passphrase";
  await sh(init.replace("claude,codex", `./correct.sh,./secure.sh ${unattended}`), home);
  const gate = spawnGate(serve.trim().split(" ").slice(1), { cwd: home, env });
  await Promise.race([
    eventually(() => gate.output.stderr.includes('"working"')),
    gate.done.then(({ stderr }) => expect.fail(stderr)),
  ]);
  return { dir, remote, gate, sh, land };
}

test("the set-up page leads from an empty folder to a landed change, in a sandbox that hides the home and the keys", async () => {
  expect(
    blocksOf("sh")
      .join("")
      .match(/^gate /gm),
  ).toHaveLength(3);
  const { dir, remote, gate, sh, land } = await followPage(
    (dir) => `test ! -e ${dir}/gate/gate.yaml && test ! -e ${dir}/.config/promotion-gate/acme/builder-1.jwk`,
  );
  await sh(land);
  expect(remote.read("greeting.txt")).toBe("hello\n");

  const again = land
    .replace(/git clone.*/, "")
    .replace("hello", "FIXME")
    .replace("/greeting", "/unfinished");
  await expect(sh(again, join(dir, "shop"))).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringContaining("A FIXME is left in."),
  });
  expect(await gate.kill("SIGINT")).toMatchObject({ code: 0 });
});

test("on an interrupt, the workers hand their jobs back before the gate stops", async () => {
  const { dir, gate, sh, land } = await followPage(() => "sleep 100");
  await sh(land.replace(" --wait", ""));
  await eventually(() => gate.output.stderr.includes("unit: claimed"));
  expect(await gate.kill("SIGINT")).toMatchObject({ code: 0 });
  const { knex } = await openDatabase(join(dir, "gate"), "data/gate.db");
  const lines = await knex("journal")
    .pluck("line")
    .finally(() => knex.destroy());
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ kind: "lapse", cause: "returned" }),
  );
});
