import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

const PROJECT = resolve(".");
const TEN_MINUTES = 600_000;

/** The environment of a user's shell, not of the npm script that is running these tests. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_|^NODE_PATH$/.test(name)));
const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env, maxBuffer: Infinity })).stdout;

async function installed(dir, spec) {
  mkdirSync(dir);
  writeFileSync(
    join(dir, "package.json"),
    JSON.stringify({ type: "module", allowScripts: { "better-sqlite3": true } }),
  );
  await run(dir, "npm", "install", spec);
  expect(await run(dir, join(dir, "node_modules/.bin/gate"), "demo")).toContain("Every outcome was as expected");
  return join(dir, "node_modules/promotion-gate");
}

test("packed from a fresh clone, it holds only what it needs, runs the demo, and types the client", {
  timeout: TEN_MINUTES,
}, async () => {
  const dir = scratch();
  await run(dir, "git", "clone", "--quiet", PROJECT, "clone");
  await run(join(dir, "clone"), "npm", "pack", "--pack-destination", dir);
  const user = join(dir, "user");

  const home = await installed(
    user,
    join(
      dir,
      readdirSync(dir).find((name) => name.endsWith(".tgz")),
    ),
  );

  const { files } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
  const expected = ["README.md", "package.json", ...files.filter((name) => !name.startsWith("!"))];
  expect(
    readdirSync(home)
      .filter((name) => name !== "node_modules")
      .sort(),
  ).toEqual(expected.sort());
  writeFileSync(
    join(user, "use.ts"),
    `import { GateClient, generateKey } from "promotion-gate";
    const gate = new GateClient({ url: "http://127.0.0.1:1", key: generateKey() });
    export const state: "waiting" | "blocked" | "queued" | "promoted" | "withdrawn" = (await gate.status({ repository: "a", request_id: "b" })).state;
    // @ts-expect-error: a freeze needs a reason.
    await gate.post("control", { action: "freeze" });`,
  );
  const types = ["--typeRoots", join(PROJECT, "node_modules/@types"), "--types", "node"];
  await run(
    user,
    join(PROJECT, "node_modules/.bin/tsc"),
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    ...types,
    "use.ts",
  );
});

test("installed from a git URL, it runs the demo", { timeout: TEN_MINUTES }, async () => {
  await installed(join(scratch(), "user"), `git+file://${PROJECT}`);
});
