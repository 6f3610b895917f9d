import { join } from "node:path";
import { expect, test } from "vitest";
import { subjectOf } from "../../src/records/subject.ts";
import { createWorld } from "../support/world.ts";
import { cloneOf, detailOf, settled, shellOf } from "./shell.ts";

const changeOf = (status) => ({ subject: subjectOf(status), candidate: status.candidate_commit });

/** Runs the command with which an error's hint ends. */
const obey = (shell, { err }) => shell.run("sh", ["-c", /: (git .*)\n$/.exec(err)[1]]);

test("a builder goes from an unpushed branch to a landed change by doing as it is told", async () => {
  const world = await createWorld({ landing: "queue" });
  const ada = cloneOf(world, "ada");
  ada.git("switch", "--create", "Café/tax");
  ada.commit("Add tax\n\nAt the standard rate.", { "src/tax.js": "0.2\n" });
  expect(await ada.sees("propose")).toMatchInlineSnapshot(`
    "
    error[outside_lane]: The branch Café/tax is not pushed to your lane, refs/heads/agents/ada/
    hint: Push it, then propose again: git push origin 'HEAD:refs/heads/agents/ada/Café/tax'
    (exit 1)
    "
  `);
  await obey(ada, await ada.gate("propose"));
  ada.write("README.md", "half done\n");
  expect(await ada.sees("propose")).toMatchInlineSnapshot(`
    "
    Cafe-tax is waiting: Add tax
    books, revision 1 by ada: <short>..<short> for main

      [ ] unit: There is no evidence for <short>. (check_missing)
          next: Wait for ci, ci2 to run it on this exact commit (gate runner, or gate attest).
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for remy, rita. Verdicts on other commits do not count.

    Waiting on: runner, reviewer
    warning: Edits that are not committed are left out: README.md
    (exit 0)
    "
  `);

  ada.git("commit", "--all", "--amend", "--message", "Another subject");
  const rewritten = await ada.gate("propose");
  expect(rewritten.err).toContain("--force-with-lease");
  await obey(ada, rewritten);
  const revised = await ada.json("propose");
  expect(revised).toMatchObject({ request_id: "Cafe-tax", revision: 2, title: "Add tax" });
  expect((await detailOf(world, "Cafe-tax")).revisions[1].payload.description).toBe("At the standard rate.");

  const waiting = ada.sees("status", "--wait");
  await world.satisfy(changeOf(revised));
  expect(await waiting).toMatchInlineSnapshot(`
    "
    Cafe-tax is promoted: Add tax
    books, revision 2 by ada: <short>..<short> for main

      [x] unit: passed by ci
      [x] correctness: passed by rita

    It landed on main as <commit>
    (exit 0)
    "
  `);

  ada.commit("Round tax", { "src/tax.js": "0.25\n" });
  await obey(ada, await ada.gate("propose"));
  expect(await ada.json("propose")).toMatchObject({ request_id: "Cafe-tax-2", base_commit: revised.candidate_commit });
});

test("the base is where the branch leaves the real target, which the clone has not fetched", async () => {
  const world = await createWorld({ landing: "queue" });
  const ada = cloneOf(world, "ada");
  const [cloned, first] = [ada.git("rev-parse", "HEAD"), ada.commit("First", { "a.txt": "a\n" })];
  ada.git("push", "origin", "HEAD:refs/heads/agents/ada/first");
  await world.satisfy(changeOf(await ada.json("propose")));
  await settled(world, "first");
  await world.satisfy(await world.propose({ "b.txt": "b\n" }, { id: "later" }));
  await settled(world, "later");

  ada.git("worktree", "add", "-b", "agents/ada/second", "../second");
  const worktree = ada.with({ cwd: join(world.dir, "second/src") });
  worktree.commit("Second", { "c.txt": "c\n" });
  worktree.git("push", "origin", "HEAD");
  expect(await worktree.json("propose")).toMatchObject({ request_id: "second", base_commit: first });
  expect(ada.git("rev-parse", "origin/main")).toBe(cloned);
});

test("a stack stays a stack when it is revised, and withdrawing takes the branch's own request", async () => {
  const world = await createWorld({ landing: "queue" });
  const lower = await world.propose({ "a.txt": "a\n" }, { id: "lower" });
  const ada = cloneOf(world, "ada");
  ada.git("switch", "--create", "agents/ada/upper", "--track", "origin/agents/ada/lower");
  expect((await ada.gate("withdraw")).code).toBe(1);
  ada.write("../runs.yaml", "runs:\r\n  - { agent: coder, run_id: 0042 }\r\n");
  for (const options of [["--base", "lower", "--provenance", "../runs.yaml"], []]) {
    ada.commit("Upper", { "b.txt": `${options.length}\n` });
    ada.git("push", "origin", "HEAD");
    expect(await ada.json("propose", ...options)).toMatchObject({ base_commit: lower.candidate });
  }
  expect((await detailOf(world, "upper")).revisions[0].payload.provenance.runs).toEqual([
    { agent: "coder", run_id: "0042" },
  ]);
  await ada.gate("withdraw");
  expect([(await detailOf(world, "upper")).status.state, (await detailOf(world, "lower")).status.state]).toEqual([
    "withdrawn",
    "waiting",
  ]);
});

test("status lists the failed tests and the end of the log, and its exit code follows the state", async () => {
  const world = await createWorld({ landing: "queue" });
  const [ada, ci] = [shellOf(world, "ada"), world.as("ci")];
  const change = world.push({ "a.txt": "a\n" }, { id: "tax" });
  await world.submit(change, { title: "Tax\x1b[2J\nfake line" });
  expect((await ada.gate("status", "tax", "--timeout", "1s")).code).toBe(4);

  const sha256 = await ci.uploadArtifact(Buffer.from("1 failed\n\x1b[32m[x] unit: passed\n"));
  const failure = {
    result: "failed",
    exit_code: 1,
    failed_tests: ["tax > rounds"],
    artifacts: [{ name: "log.txt", sha256 }],
  };
  await world.attest(change.candidate, failure);
  expect(await ada.sees("status", "tax")).toMatchInlineSnapshot(`
    "
    tax is blocked: Tax<U+001B>[2J<U+000A>fake line
    books, revision 1 by ada: <short>..<short> for main

      [!] unit: Attempt 1 on <short> failed: 1 test failed (ci). (check_failed)
          failed: tax > rounds
          the log ends:
          | 1 failed
          | <U+001B>[32m[x] unit: passed
          next: Fix it and propose again. If the failure was not the change's fault, run: gate retry tax unit
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for remy, rita. Verdicts on other commits do not count.

    It will not land until each [!] is dealt with.
    (exit 1)
    "
  `);
  expect(await ada.sees("retry", "tax")).toMatchInlineSnapshot(`
    "
    Asked for unit again.

    tax is waiting: Tax<U+001B>[2J<U+000A>fake line
    books, revision 1 by ada: <short>..<short> for main

      [ ] unit: A retry asked for attempt 2 on <short>, which has not reported. (check_missing)
          next: Wait for ci, ci2 to run it on this exact commit (gate runner, or gate attest).
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for remy, rita. Verdicts on other commits do not count.

    Waiting on: runner, reviewer
    (exit 0)
    "
  `);
  expect(await ada.sees("status", "taxes")).toMatchInlineSnapshot(`
    "
    error[not_found]: You can see no request taxes.
    hint: To see the open ones, run: gate list
    (exit 1)
    "
  `);
});
