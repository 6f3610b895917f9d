import { join } from "node:path";
import { expect, test } from "vitest";
import { openOffice } from "./office.ts";

/** Runs the command with which an error's hint ends. */
const obey = (shell, { err }) => shell.run("sh", ["-c", /: (git .*)\n$/.exec(err)[1]]);

test("a builder goes from an unpushed branch to a landed change by doing as it is told", async () => {
  const office = await openOffice();
  const alex = office.clone("alex");
  alex.git("switch", "--create", "Café/tax");
  alex.commit("Add tax\n\nAt the standard rate.", { "src/tax.js": "0.2\n" });
  expect(await alex.sees("propose")).toMatchInlineSnapshot(`
    "
    error[outside_lane]: The branch Café/tax is not pushed to your lane, refs/heads/agents/alex/
    hint: Push it, then propose again: git push origin 'HEAD:refs/heads/agents/alex/Café/tax'
    (exit 1)
    "
  `);
  await obey(alex, await alex.gate("propose"));
  alex.write("README.md", "half done\n");
  expect(await alex.sees("propose")).toMatchInlineSnapshot(`
    "
    Cafe-tax is waiting: Add tax
    shop, revision 1 by alex: <short>..<short> for main

      [ ] unit: There is no evidence for <short>. (check_missing)
          next: Wait for @runners to run it on this exact commit (gate runner, or gate attest).
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for review-bot. Verdicts on other commits do not count.

    Waiting on: runner, reviewer
    warning: Edits that are not committed are left out: README.md
    (exit 0)
    "
  `);

  alex.git("commit", "--all", "--amend", "--message", "Another subject");
  const rewritten = await alex.gate("propose");
  expect(rewritten.err).toContain("--force-with-lease");
  await obey(alex, rewritten);
  const revised = await alex.json("propose");
  expect(revised).toMatchObject({ request_id: "Cafe-tax", revision: 2, title: "Add tax" });
  expect((await office.detail("Cafe-tax")).revisions[1].payload.description).toBe("At the standard rate.");

  const waiting = alex.sees("status", "--wait");
  await office.satisfy(revised);
  expect(await waiting).toMatchInlineSnapshot(`
    "
    Cafe-tax is promoted: Add tax
    shop, revision 2 by alex: <short>..<short> for main

      [x] unit: passed by ci
      [x] correctness: passed by review-bot

    It landed on main as <commit>
    (exit 0)
    "
  `);

  alex.commit("Round tax", { "src/tax.js": "0.25\n" });
  await obey(alex, await alex.gate("propose"));
  expect(await alex.json("propose")).toMatchObject({ request_id: "Cafe-tax-2", base_commit: revised.candidate_commit });
});

test("the base is where the branch leaves the real target, which the clone has not fetched", async () => {
  const office = await openOffice();
  const alex = office.clone("alex");
  const [cloned, first] = [alex.git("rev-parse", "HEAD"), alex.commit("First", { "a.txt": "a\n" })];
  alex.git("push", "origin", "HEAD:refs/heads/agents/alex/first");
  await office.satisfy(await alex.json("propose"));
  await office.settled("first");
  await office.satisfy(await office.propose("later", { "b.txt": "b\n" }));
  await office.settled("later");

  alex.git("worktree", "add", "-b", "agents/alex/second", "../second");
  const worktree = alex.with({ cwd: join(office.dir, "second/src") });
  worktree.commit("Second", { "c.txt": "c\n" });
  worktree.git("push", "origin", "HEAD");
  expect(await worktree.json("propose")).toMatchObject({ request_id: "second", base_commit: first });
  expect(alex.git("rev-parse", "origin/main")).toBe(cloned);
});

test("a stack stays a stack when it is revised, and withdrawing takes the branch's own request", async () => {
  const office = await openOffice();
  const lower = await office.propose("lower", { "a.txt": "a\n" });
  const alex = office.clone("alex");
  alex.git("switch", "--create", "agents/alex/upper", "--track", "origin/agents/alex/lower");
  expect((await alex.gate("withdraw")).code).toBe(1);
  alex.write("../runs.yaml", "runs:\r\n  - { agent: coder, run_id: 0042 }\r\n");
  for (const options of [["--base", "lower", "--provenance", "../runs.yaml"], []]) {
    alex.commit("Upper", { "b.txt": `${options.length}\n` });
    alex.git("push", "origin", "HEAD");
    expect(await alex.json("propose", ...options)).toMatchObject({ base_commit: lower.candidate_commit });
  }
  expect((await office.detail("upper")).revisions[0].payload.provenance.runs).toEqual([
    { agent: "coder", run_id: "0042" },
  ]);
  await alex.gate("withdraw");
  expect([(await office.status("upper")).state, (await office.status("lower")).state]).toEqual([
    "withdrawn",
    "waiting",
  ]);
});

test("status lists the failed tests and the end of the log, and its exit code follows the state", async () => {
  const office = await openOffice();
  const [alex, { ci }] = [office.shell("alex"), office.as];
  const { candidate_commit: commit } = await office.propose(
    "tax",
    { "a.txt": "a\n" },
    { title: "Tax\x1b[2J\nfake line" },
  );
  expect((await alex.gate("status", "tax", "--timeout", "1s")).code).toBe(4);

  const sha256 = await ci.uploadArtifact(Buffer.from("1 failed\n\x1b[32m[x] unit: passed\n"));
  const failure = {
    result: "failed",
    exit_code: 1,
    failed_tests: ["tax > rounds"],
    artifacts: [{ name: "log.txt", sha256 }],
  };
  await ci.post("evidence", { repository: "shop", commit, check: "unit", ...failure });
  expect(await alex.sees("status", "tax")).toMatchInlineSnapshot(`
    "
    tax is blocked: Tax<U+001B>[2J<U+000A>fake line
    shop, revision 1 by alex: <short>..<short> for main

      [!] unit: Attempt 1 on <short> failed: 1 test failed (ci). (check_failed)
          failed: tax > rounds
          the log ends:
          | 1 failed
          | <U+001B>[32m[x] unit: passed
          next: Fix it and propose again. If the failure was not the change's fault, run: gate retry tax unit
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for review-bot. Verdicts on other commits do not count.

    It will not land until each [!] is dealt with.
    (exit 1)
    "
  `);
  expect(await alex.sees("retry", "tax")).toMatchInlineSnapshot(`
    "
    Asked for unit again.

    tax is waiting: Tax<U+001B>[2J<U+000A>fake line
    shop, revision 1 by alex: <short>..<short> for main

      [ ] unit: A retry asked for attempt 2 on <short>, which has not reported. (check_missing)
          next: Wait for @runners to run it on this exact commit (gate runner, or gate attest).
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for review-bot. Verdicts on other commits do not count.

    Waiting on: runner, reviewer
    (exit 0)
    "
  `);
  expect(await alex.sees("status", "taxes")).toMatchInlineSnapshot(`
    "
    error[not_found]: You can see no request taxes.
    hint: To see the open ones, run: gate list
    (exit 1)
    "
  `);
});
