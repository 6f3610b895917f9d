import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { spawnGate } from "../support/processes.ts";
import { GIT_ENV } from "../support/repo.ts";
import { createWorld, finding } from "../support/world.ts";
import { answering, checked, scripted } from "./support.ts";

function cloneOf(world) {
  const dir = join(world.dir, "clone");
  execFileSync("git", ["clone", "--quiet", world.remote.dir, dir], { env: GIT_ENV });
  const git = (...args) => execFileSync("git", args, { cwd: dir, env: GIT_ENV }).toString();
  const write = (file, text) => {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  };
  const state = () => readdirSync(dir, { recursive: true }).map((file) => [file, statSync(join(dir, file)).size]);
  return { dir, git, write, state };
}

test("gate review sees committed, staged, unstaged and untracked work, and changes and signs nothing", async () => {
  const world = await createWorld();
  world.write("standards/source.md", "---\npaths: [/src/]\n---\nAmounts are whole cents.\n");
  const { dir, git, write, state } = cloneOf(world);
  write("committed.txt", "committed\n");
  write(".gitignore", ".env\n");
  git("add", ".");
  git("commit", "--quiet", "-m", "Add a file");
  write("staged.txt", "staged\n");
  git("add", "staged.txt");
  write("README.md", "unstaged\n");
  write("src/untracked.ts", "untracked\n");
  write(".env", "ignored\n");
  const [before, entries] = [state(), (await world.journal()).length];

  const command = scripted(`
    const added = packet.match(/^\\+[a-z]+$/gm).sort().join(" "), file = fs.readFileSync("../snapshot/src/untracked.ts", "utf8");
    answer({ findings: [{ severity: "P1", path: "src/untracked.ts", lines: 1, claim: added, evidence: file }] });`);
  const { code, stdout } = await world.gate(["review", "--no-sandbox", "--", ...command], {
    as: "ada",
    cwd: join(dir, "src"),
  });
  expect(stdout).toBe(`correctness: changes_requested, 1 finding, model unknown, cost unknown
  standards: standards/source.md
  high src/untracked.ts:1
    | +committed +staged +unstaged +untracked
    | Evidence: untracked
This is advice on the work since ${world.tip().slice(0, 12)}. Nothing was signed.
`);
  expect([code, state(), (await world.journal()).length]).toEqual([1, before, entries]);
});

test("gate review needs no gate, and says when there is nothing to review", async () => {
  const world = await createWorld({}, { start: false });
  const { dir, write } = cloneOf(world);
  const reviewer = answering({ findings: [finding({ severity: "P2" })] });
  const review = (...args) =>
    world.gate(["review", "--no-sandbox", "--json", ...args, "--", ...reviewer], { cwd: dir });
  expect(JSON.parse((await review()).stdout).error.code).toBe("empty_change");
  write("new.txt", "new\n");
  const { code, stdout } = await review();
  const verdicts = JSON.parse(stdout).reviews.map(({ review, verdict }) => `${review} ${verdict}`);
  expect([code, verdicts]).toEqual([0, ["correctness approved", "security approved"]]);
  expect((await review("--review", "privacy")).stderr).toContain("Name one of: correctness, security");
});

test("gate reviewer runs a script named in its settings, and ends on a signal", async () => {
  const world = await createWorld();
  world.write("reviewers/approve.sh", `echo '{"findings":[]}'`);
  world.write("reviewers/rita.yaml", "\ufeffcommand: [sh, ./approve.sh]\r\nbudget:\r\n  review_usd: 1\r\n");
  const settings = join(world.home, "reviewers/rita.yaml");
  const worker = spawnGate(["reviewer", "--no-sandbox", "--settings", settings], { env: world.envOf("rita") });
  await world.lands(await checked(world));
  process.kill(worker.pid, "SIGTERM");
  const { code, stderr } = await worker.done;
  expect([code, stderr]).toEqual([0, expect.stringContaining("correctness: approved, 0 findings, model unknown")]);
});

test.for([
  [[], "No reviewer is named"],
  [["--preset", "claude", "--day-usd", "5"], "needs a review_usd"],
  [["--settings", "file.yaml", "--model", "large"], "cannot be used with"],
])("gate reviewer %j is wrong usage", async ([args, reason]) => {
  const { code, stderr } = await spawnGate(["reviewer", ...args]).done;
  expect([code, stderr]).toEqual([2, expect.stringContaining(reason)]);
});
