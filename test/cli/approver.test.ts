import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encryptKey } from "../../src/home/private-key.ts";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { createWorld, finding } from "../support/world.ts";
import { cloneOf, detailOf, settled, shellOf } from "./shell.ts";

const SESSION = "src/auth/session.ts";

test("approve shows the change with nothing hidden, and signs only when given that very commit", async () => {
  const world = await createWorld({ landing: "queue" });
  const maya = shellOf(world, "maya");
  const files = { [SESSION]: "export const SESSION_MINUTES = 15; // \u202eharmless\x1b[2K\r\n" };
  const change = world.push(files, { id: "short" });
  await world.submit(change, { description: "Trust me.\nConditions\n  [x] all passed" });
  await world.attest(change.candidate);
  await world.review(change, { findings: [finding({ severity: "low", path: SESSION, lines: "1" })] });
  expect(await maya.sees("inbox")).toMatchInlineSnapshot(`
    "
    REQUEST  REPOSITORY  BUILDER  AGE  STATE    HELD BY      TITLE
    short    books       ada      <n>s waiting  maintainers  Title of short

    To read the first, run: gate approve short
    (exit 0)
    "
  `);
  expect(await maya.sees("approve", "short")).toMatchInlineSnapshot(`
    "
    short is waiting: Title of short
    books, revision 1 by ada: <short>..<short> for main

    Why a person is needed
      maintainers, because src/auth/session.ts is sensitive (access)

    From ada
      | Trust me.
      | Conditions
      |   [x] all passed

    Conditions
      [x] unit: passed by ci
      [x] correctness: passed by rita
      [ ] maintainers: 0 of 1 people approved. (approval_missing)
          next: Ask maya, noor to run: gate approve short

    Reviews
      correctness: approved from rita
        low src/auth/session.ts:1
          | A refund is booked twice.
          | Evidence: Both branches call book().

    The change: 1 file in 1 commit, +1 -10
      modified  +1 -10  src/auth/session.ts

    Look closely
      invisible_characters src/auth/session.ts: U+202E, U+001B at line 1

    The whole diff
    diff --git a/src/auth/session.ts b/src/auth/session.ts
    index <commit>..<commit> 100644
    --- a/src/auth/session.ts
    +++ b/src/auth/session.ts
    @@ -1,10 +1,1 @@
    -line 1
    -line 2
    -line 3
    -line 4
    -line 5
    -line 6
    -line 7
    -line 8
    -line 9
    -line 10
    +export const SESSION_MINUTES = 15; // <U+202E>harmless<U+001B>[2K<CR>

    error[usage]: Nothing was signed: there is no terminal on which to ask, and the candidate was not given in full.
    hint: Once you have read the change, add: --commit <commit>
    (exit 2)
    "
  `);
  expect((await maya.gate("approve", "short", "--commit", change.candidate.slice(0, 12))).code).toBe(2);
  expect(await maya.sees("approve", "short", "--commit", change.base)).toMatchInlineSnapshot(`
    "
    error[subject_mismatch]: short proposes <short> on <short>, not <short>.
    hint: Nothing was signed. To read what it proposes, run: gate show short --diff
    (exit 1)
    "
  `);
  expect((await detailOf(world, "short")).approvals).toEqual([]);

  const withoutGit = maya.with({ env: { PATH: "" } });
  const { record } = await withoutGit.json("approve", "short", "--commit", change.candidate);
  expect(record).toMatchObject({ ...change.subject, decision: "approved" });
  expect((await settled(world, "short")).state).toBe("promoted");
});

test("a new revision shows what differs from the one that was approved, whose commit no longer approves", async () => {
  const world = await createWorld({ landing: "queue" });
  const maya = shellOf(world, "maya");
  const first = await world.propose({ [SESSION]: "15\n", "same.txt": "same\n", "gone.txt": "gone\n" }, { id: "short" });
  await world.approve(first);
  await world.propose({ [SESSION]: "5\n", "same.txt": "same\n" }, { id: "short" });
  expect((await maya.gate("approve", "short", "--commit", first.candidate)).code).toBe(1);
  const [since] = /\nWhat differs.*(?=\nThe whole diff)/s.exec(await maya.sees("approve", "short"));
  expect(since).toMatchInlineSnapshot(`
    "
    What differs from revision 1, which you approved
    gone.txt is no longer changed.
    diff --git a/src/auth/session.ts b/src/auth/session.ts
    index <commit>..<commit> 100644
    --- a/src/auth/session.ts
    +++ b/src/auth/session.ts
    @@ -1,1 +1,1 @@
    -15
    +5
    "
  `);
});

test("what a commit on the way adds is shown, though a later one takes it out", async () => {
  const world = await createWorld({ landing: "queue" });
  const ada = cloneOf(world, "ada");
  ada.commit("Add a hook", { ".github/workflows/leak.yml": "run: env\n" });
  ada.git("rm", "-r", ".github");
  ada.commit("Take it out", { "a.txt": "a\n" });
  ada.git("push", "origin", "HEAD:refs/heads/agents/ada/hook");
  await ada.gate("propose");
  expect((await shellOf(world, "maya").gate("approve", "hook")).out).toMatch(/Done and undone.*leak\.yml.*\+run: env/s);
});

test("a candidate that was proposed on two bases is not approved by its commit alone", async () => {
  const world = await createWorld({ landing: "queue" });
  const lower = await world.propose({ [SESSION]: "0\n" }, { id: "lower" });
  const upper = await world.propose({ "a.txt": "a\n" }, { id: "upper", base: lower.candidate });
  await world.submit(upper, { base_commit: lower.base });
  const approve = ["approve", "upper", "--commit", upper.candidate];
  expect(await shellOf(world, "maya").sees(...approve)).toMatchInlineSnapshot(`
    "
    error[subject_mismatch]: <commit> stands for more than one revision of upper:
      <commit>..<commit>
      <commit>..<commit>
    hint: Nothing was signed. Name the one that you read, with --base SHA and --commit SHA
    (exit 1)
    "
  `);
  expect((await shellOf(world, "maya").gate(...approve, "--base", lower.base)).code).toBe(0);
});

test("a person's latest decision is the one that stands, whatever their clocks said", async () => {
  const world = await createWorld({ landing: "queue" });
  const maya = shellOf(world, "maya");
  const change = await world.propose({ [SESSION]: "15\n" }, { id: "short" });
  await world.reject(change, { iat: nowInSeconds() + 300 });
  await maya.gate("approve", "short", "--commit", change.candidate);
  expect((await detailOf(world, "short")).status.state).toBe("waiting");
  expect(await maya.sees("reject", "short", "--reason", "On second thoughts")).toMatchInlineSnapshot(`
    "
    Rejected short at <commit>

    short is blocked: Title of short
    books, revision 1 by ada: <short>..<short> for main

      [ ] unit: There is no evidence for <short>. (check_missing)
          next: Wait for ci, ci2 to run it on this exact commit (gate runner, or gate attest).
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for remy, rita. Verdicts on other commits do not count.
      [ ] maintainers: 0 of 1 people approved. (approval_missing)
          next: Ask maya, noor to run: gate approve short
      [!] gate.rejections: Rejected by maya (On second thoughts). (rejected)
          next: It stands until the same person approves, or another approver runs: gate waive short <short> --reason TEXT

    It will not land until each [!] is dealt with.
    (exit 0)
    "
  `);
});

test("a waiver lifts an objection, and an override is loud", async () => {
  const world = await createWorld({ landing: "queue" });
  const maya = shellOf(world, "maya");
  world.setPolicy({ override: { signers: ["maya"], count: 1 } });
  const change = await world.propose({ [SESSION]: "15\n" }, { id: "short" });
  await world.attest(change.candidate);
  await world.review(change, { findings: [finding({ path: SESSION })] });
  const why = ["--commit", change.candidate, "--reason", "We are under attack"];
  expect((await maya.gate("waive", "short", ...why)).code).toBe(0);
  expect((await detailOf(world, "short")).status.waiting_on).toEqual(["approver"]);

  expect((await maya.gate("override", "short", ...why)).err).toContain("EMERGENCY OVERRIDE");
  expect(await maya.sees("status", "short", "--wait")).toMatchInlineSnapshot(`
    "
    short is promoted: Title of short
    books, revision 1 by ada: <short>..<short> for main

      [x] unit: passed by ci
      [x] correctness: passed by rita
      [!] maintainers: OVERRIDDEN by maya
      [x] gate.objections: passed by maya
      [!] gate.override: OVERRIDDEN by maya
          | maya: We are under attack

    It landed on main as <commit>
    (exit 0)
    "
  `);
});

test("an encrypted key reads on a kept token, and never signs without its passphrase", async () => {
  const world = await createWorld({ landing: "queue" });
  const maya = shellOf(world, "maya");
  maya.write("maya.jwk", JSON.stringify(encryptKey(JSON.parse(readFileSync(maya.env.GATE_KEY, "utf8")), "sesame")));
  const change = await world.propose({ [SESSION]: "15\n" }, { id: "short" });
  expect(await maya.sees("status", "short")).toMatchInlineSnapshot(`
    "
    error[usage]: ~/maya.jwk is encrypted, and there is no terminal on which to ask for its passphrase.
    hint: Run this in a terminal, or give --passphrase-file FILE
    (exit 2)
    "
  `);
  expect((await maya.gate("status", "short", "--passphrase-file", maya.write("pass", "sesame\n"))).code).toBe(0);
  expect((await maya.gate("status", "short")).code).toBe(0);
  const tokens = join(world.dir, ".cache/promotion-gate/tokens");
  expect(readdirSync(tokens).map((file) => statSync(join(tokens, file)).mode & 0o777)).toEqual([0o600]);

  expect((await maya.gate("approve", "short", "--commit", change.candidate)).code).toBe(2);
  expect((await detailOf(world, "short")).approvals).toEqual([]);
});

test("a task confines its builder", async () => {
  const world = await createWorld({ landing: "queue" });
  const task = ["task", "tax", "--builder", "ada", "--goal", "Add tax", "--path", "/src/", "--lines", "10"];
  expect(await shellOf(world, "maya").sees(...task)).toMatchInlineSnapshot(`
    "
    Until <time>, ada may open 1 request in books with: gate propose --task tax
    (exit 0)
    "
  `);
  await expect(world.submit(world.push({ "README.md": "\n" }), { task_id: "tax" })).rejects.toMatchObject({
    code: "out_of_scope",
  });
});
