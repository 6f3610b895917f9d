import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { Shell } from "./cli/shell.ts";
import { serveGit } from "./support/git-server.ts";
import { eventually, freePort, GATE, spawnGate } from "./support/processes.ts";
import { MAIN, Repo } from "./support/repo.ts";
import { scratch } from "./support/scratch.ts";

const SECTION = /^## Gate a repository$(.*?)^## /ms.exec(readFileSync("README.md", "utf8"))[1];
const [SET_UP, ROUTINE, SENSITIVE] = Array.from(SECTION.matchAll(/^```sh\n(.*?)^```$/gms), ([, script]) => script);

test("the README's commands land a routine change and a sensitive one, on a remote over HTTP", async () => {
  const [dir, port] = [scratch(), await freePort()];
  const remote = new Repo(join(dir, "shop.git"));
  remote.commit(MAIN, [], { "README.md": "A shop\n" });
  const { url } = await serveGit(remote.dir);
  writeFileSync(join(dir, "gate"), `#!/bin/sh\nexec "${process.execPath}" "${GATE}" "$@"\n`, { mode: 0o755 });
  const home = join(dir, "home");
  const shell = new Shell(home, { cwd: dir, env: { PATH: dir + delimiter + process.env.PATH, REMOTE: url } });
  const passphrase = shell.write("home/passphrase", "open sesame\n");

  // All that differs from the page: a free port, and options in place of what a person would type when asked.
  async function follow(script) {
    const unattended = script
      .replaceAll(":8470", `:${port}`)
      .replaceAll("~/dana.jwk", `$& --passphrase-file ${passphrase}`)
      .replace("gate approve", '$& --commit "$(git rev-parse HEAD)"');
    const { code, out, err } = await shell.run("sh", ["-ec", unattended]);
    expect(code, err).toBe(0);
    return out;
  }

  const [, enrol, serve] = /^(.*)^gate (serve .*)\n$/ms.exec(SET_UP);
  await follow(enrol);
  const gate = spawnGate([...serve.replace("~", home).split(" "), "--listen", `127.0.0.1:${port}`]);
  await Promise.race([
    eventually(() => gate.output.stderr.includes('"serving"')),
    gate.done.then(({ stderr }) => expect.fail(stderr)),
  ]);

  const said = await follow(`git clone "$REMOTE" clone && cd clone\n${ROUTINE}${SENSITIVE}`);
  expect(said).toContain("because AGENTS.md is sensitive");
  expect([remote.read("hello.txt"), remote.read("AGENTS.md")]).toEqual(["hello\n", "Be brief.\n"]);
});
