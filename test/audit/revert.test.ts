import { join } from "node:path";
import { expect, test } from "vitest";
import { subjectOf } from "../../src/records/subject.ts";
import { Shell } from "../cli/shell.ts";
import { numbered } from "../support/repo.ts";
import { createWorld } from "../support/world.ts";
import { drain, land } from "./support.ts";

function cloneFor(world, name) {
  const shell = new Shell(world.dir, { env: world.envOf(name) });
  shell.git("clone", "remote.git", "clone");
  return shell.with({ cwd: join(world.dir, "clone") });
}

const changeOf = (status) => ({ subject: subjectOf(status), candidate: status.candidate_commit });

test.each(["fast-forward", "merge", "squash"])("a landing by %s is undone whole, through the gate", async (style) => {
  const world = await createWorld(style === "fast-forward" ? {} : { landing: "queue", queue: { style } });
  const [bo, base] = [cloneFor(world, "bo"), world.tip()];
  const start = world.remote.commit("refs/heads/side", [base], { "src/new.ts": "x\n" });
  const wrong = world.push({ "README.md": null }, { id: "wrong", parents: [start] });
  await world.submit(wrong);
  if (style !== "fast-forward") await land(world, { "before.txt": "x\n" });
  await drain(world, [await world.satisfy(wrong)]);
  await land(world, { "after.txt": "x\n" });

  const status = await bo.json("revert", "wrong", "--reason", "It broke the shop.");
  expect(status).toMatchObject({ request_id: "revert-wrong", state: "waiting", title: 'Revert "Title of wrong"' });
  expect((await world.as("maya").detail(status)).revisions[0].payload.reverts).toBe("wrong");
  await world.lands(await world.satisfy(changeOf(status)));
  expect(world.remote.git(["diff", "--name-only", base, "main"])).toMatch(/^after.txt(\nbefore.txt)?$/);
});

test("a revert loses no work, leaves a conflict to the builder, and then carries on", async () => {
  const world = await createWorld();
  await land(world, { "src/ledger.ts": numbered(30, { 5: "wrong" }) }, { id: "wrong" });
  await land(world, { "src/ledger.ts": numbered(30, { 5: "still wrong" }) });
  await world.propose(undefined, { id: "open" });
  const ada = cloneFor(world, "ada");

  expect(await ada.sees("revert", "open")).toContain("error[not_promoted]");
  ada.write("README.md", "mine\n");
  expect(await ada.sees("revert", "wrong")).toContain("not committed: README.md");
  ada.git("stash");
  expect(await ada.sees("revert", "wrong")).toContain("conflicts with later changes in src/ledger.ts");
  const resolved = ada.commit("Undo it", { "src/ledger.ts": numbered(30) });
  expect(await ada.json("revert", "wrong")).toMatchObject({ candidate_commit: resolved, state: "waiting" });
});
