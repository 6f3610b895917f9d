import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failing, folderOf, passing, suite } from "../reports/support.ts";
import { GIT_ENV } from "../support/repo.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

const GREEN = suite(passing());

/** A proposed change whose `test.sh` is `script`, and a clone that has it checked out. */
async function cloned(script) {
  const world = await createWorld({ checks: { unit: { runners: ["ci"], run: "sh test.sh", reports: ["junit.xml"] } } });
  const change = await world.propose({ "test.sh": script });
  const cwd = join(world.dir, "clone");
  execFileSync("git", ["clone", "-q", "-b", `agents/ada/${change.id}`, world.remote.dir, cwd], { env: GIT_ENV });
  const attest = async (...args) => {
    const { stdout, ...rest } = await world.gate(["attest", "--json", "--check", "unit", ...args], { as: "ci", cwd });
    return { ...rest, ...JSON.parse(stdout) };
  };
  const recorded = async () => (await world.as("ci").evidence(REPOSITORY, change.candidate)).evidence;
  return { world, change, cwd, attest, recorded };
}

test("runs a command without the key, and its evidence lands the change", async () => {
  const { world, change, attest } = await cloned(`echo "key=[$GATE_KEY]"; echo '${GREEN}' >junit.xml`);
  const { code, record, stderr } = await attest("--", "sh", "test.sh");
  expect([code, stderr]).toEqual([0, "key=[]\n"]);
  expect(record).toMatchObject({ commit: change.candidate, result: "passed", command: "sh test.sh", attempt: 1 });
  expect(`${await world.as("ci").artifact(REPOSITORY, record.artifacts[0].sha256)}`).toBe(`${GREEN}\n`);
  await world.review(change);
  await world.lands(change);
});

test("a failing command exits 1, and the report of an earlier run does not count", async () => {
  const { cwd, attest } = await cloned("exit 3");
  folderOf({ "junit.xml": GREEN }, cwd);
  const { code, record } = await attest("--", "sh", "test.sh");
  expect([code, record.exit_code, record.tests]).toEqual([1, 3, undefined]);
  expect(record.problems).toContain("junit.xml matches only what was there before the command ran");
});

test("records nothing unless the files tested are the commit's", async () => {
  const { change, attest, recorded } = await cloned("echo more >>README.md");
  expect((await attest("--commit", change.base, "--exit-code", "0")).error.detail).toMatch(/^HEAD is/);
  expect((await attest("--", "sh", "test.sh")).error.detail).toMatch(/differ from \w+: README.md/);
  expect((await attest("--exit-code", "0")).code).toBe(1);
  expect(await recorded()).toEqual([]);
});

test("wrong usage records nothing", async () => {
  const { attest, recorded } = await cloned("");
  for (const args of [[], ["--command", "sh test.sh", "--", "true"], ["--", "./absent"]]) {
    expect((await attest(...args)).code).toBe(2);
  }
  expect(await recorded()).toEqual([]);
});

test("outside a clone, a bad report is failed evidence, which only a new attempt replaces", async () => {
  const world = await createWorld();
  const change = await world.propose();
  folderOf({ "red.xml": suite(failing()), "cut.xml": "<testsuite>", "empty.xml": "" }, world.dir);
  const fixed = [
    "attest",
    "--repository",
    REPOSITORY,
    "--check",
    "unit",
    "--commit",
    change.candidate,
    "--exit-code",
    "0",
  ];
  const attest = (...args) => world.gate([...fixed, ...args], { as: "ci" });

  const bad = await attest("--report", "*.xml");
  expect(bad.code).toBe(0);
  expect(bad.stdout.replace(change.candidate.slice(0, 12), "COMMIT")).toMatchInlineSnapshot(`
    "Recorded unit on COMMIT, attempt 1: failed (1 of 1 test failed)
      cut.xml is cut off: the tool that wrote it may have crashed, or the disk is full
      empty.xml is empty
      s > bad
    "
  `);

  expect((await attest()).stderr).toContain("give --attempt 2");
  expect(await world.blockers(change)).toContain("check_failed");
  await attest("--attempt", "2");
  expect(await world.blockers(change)).toEqual(["review_missing"]);
});
