import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Clone } from "../../src/git/clone.ts";
import { Home } from "../../src/home/home.ts";
import { scratch } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { cloneOf, Shell, shellOf } from "./shell.ts";

test("init protects a local repository's default branch when it has no main", async () => {
  const shell = new Shell(scratch());
  shell.git("init", "--initial-branch", "master", "shop");
  const shop = shell.with({ cwd: join(shell.dir, "shop") });
  shop.commit("Start", { "a.txt": "a" });
  async function targetOf(home) {
    await shell.gate("init", "--home", home, "--remote", "shop");
    return new Home(join(shell.dir, home)).current().policies.get("shop").target;
  }
  expect(await targetOf("first")).toBe("refs/heads/master");
  shop.git("branch", "main");
  expect(await targetOf("second")).toBe("refs/heads/main");
  shop.git("branch", "--move", "master", "trunk");
  expect((await shell.gate("policy", "check", "--home", "first")).out).toContain(
    "target: the repository has no such branch",
  );
});

test("init says when a remote is an unset variable, or a path that leads nowhere", async () => {
  const shell = new Shell(scratch());
  expect(await shell.sees("init", "--home", "gate", "--remote", "")).toMatchInlineSnapshot(`
    "
    error[usage]: option '--remote <url>' is empty. Is a shell variable not set?
    hint: For options and examples, run: gate init --help
    (exit 2)
    "
  `);
  expect(existsSync(join(shell.dir, "gate"))).toBe(false);
  const { err } = await shell.gate("init", "--home", "gate", "--remote", "forge.example/acme/shop");
  expect(err).toContain("warning: There is nothing at");
});

test("what is not a folder is not a clone", async () => {
  const file = new Shell(scratch()).write("file", "");
  expect([await Clone.at(file), await Clone.at(`${file}-missing`)]).toEqual([undefined, undefined]);
});

test("a wrong key, name or address is told before any work is done", async () => {
  const world = await createWorld();
  const { candidate } = await world.propose({ "a.txt": "a" }, { id: "fix" });
  const [ada, rita] = [cloneOf(world, "ada"), shellOf(world, "rita")];

  expect(await ada.sees("attest", "--check", "unit", "--", "echo", "it ran")).toMatchInlineSnapshot(`
    "
    error[not_permitted]: This takes the runner role, and ada is builder.
    hint: Name the right key with --key or GATE_KEY
    (exit 1)
    "
  `);
  expect(await rita.sees("approve", "fix")).toMatchInlineSnapshot(`
    "
    error[not_permitted]: This takes the approver role, and rita is reviewer.
    hint: Name the right key with --key or GATE_KEY
    (exit 1)
    "
  `);
  expect(
    await rita.sees("verdict", "fix", "--approve", "--commit", candidate, "--review", "corect"),
  ).toMatchInlineSnapshot(`
    "
    error[not_permitted]: rita gives no review corect.
    hint: Name one of: correctness
    (exit 1)
    "
  `);
  expect(await rita.gate("list", "--url", `${rita.env.GATE_URL}/ui/`)).toMatchObject({
    code: 3,
    err: expect.stringContaining("has no API below /ui/"),
  });
});
