import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encryptKey } from "../../src/home/private-key.ts";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { openOffice } from "./office.ts";

const SESSION = "src/auth/session.js";
const finding = (severity) => ({
  severity,
  path: SESSION,
  lines: "1",
  claim: "This is short.",
  evidence: "It was 30.",
});

test("approve shows the change with nothing hidden, and signs only when given that very commit", async () => {
  const office = await openOffice();
  const dana = office.shell("dana");
  const files = { [SESSION]: "export const SESSION_MINUTES = 15; // \u202eharmless\x1b[2K\r\n" };
  const subject = await office.propose("short", files, { description: "Trust me.\nConditions\n  [x] all passed" });
  await office.satisfy(subject, [finding("low")]);
  expect(await dana.sees("inbox")).toMatchInlineSnapshot(`
    "
    REQUEST  REPOSITORY  BUILDER  AGE  STATE    HELD BY      TITLE
    short    shop        alex     <n>s waiting  maintainers  A change

    To read the first, run: gate approve short
    (exit 0)
    "
  `);
  expect(await dana.sees("approve", "short")).toMatchInlineSnapshot(`
    "
    short is waiting: A change
    shop, revision 1 by alex: <short>..<short> for main

    Why a person is needed
      maintainers, because src/auth/session.js is sensitive (access)

    From alex
      | Trust me.
      | Conditions
      |   [x] all passed

    Conditions
      [x] unit: passed by ci
      [x] correctness: passed by review-bot
      [ ] maintainers: 0 of 1 people approved. (approval_missing)
          next: Ask dana to run: gate approve short

    Reviews
      correctness: approved from review-bot
        low src/auth/session.js:1
          | This is short.
          | Evidence: It was 30.

    The change: 1 file in 1 commit, +1 -1
      modified  +1 -1  src/auth/session.js

    Look closely
      invisible_characters src/auth/session.js: U+202E, U+001B at line 1

    The whole diff
    diff --git a/src/auth/session.js b/src/auth/session.js
    index <commit>..<commit> 100644
    --- a/src/auth/session.js
    +++ b/src/auth/session.js
    @@ -1,1 +1,1 @@
    -export const SESSION_MINUTES = 30;
    +export const SESSION_MINUTES = 15; // <U+202E>harmless<U+001B>[2K<CR>

    error[usage]: Nothing was signed: there is no terminal on which to ask, and the candidate was not given in full.
    hint: Once you have read the change, add: --commit <commit>
    (exit 2)
    "
  `);
  expect((await dana.gate("approve", "short", "--commit", subject.candidate_commit.slice(0, 12))).code).toBe(2);
  expect(await dana.sees("approve", "short", "--commit", subject.base_commit)).toMatchInlineSnapshot(`
    "
    error[subject_mismatch]: short proposes <short> on <short>, not <short>.
    hint: Nothing was signed. To read what it proposes, run: gate show short --diff
    (exit 1)
    "
  `);
  expect((await office.detail("short")).approvals).toEqual([]);

  const withoutGit = dana.with({ env: { PATH: "" } });
  const { record } = await withoutGit.json("approve", "short", "--commit", subject.candidate_commit);
  expect(record).toMatchObject({ ...subject, decision: "approved" });
  expect((await office.settled("short")).state).toBe("promoted");
});

test("a new revision shows what differs from the one that was approved, whose commit no longer approves", async () => {
  const office = await openOffice();
  const dana = office.shell("dana");
  const first = await office.propose("short", { [SESSION]: "15\n", "same.txt": "same\n", "gone.txt": "gone\n" });
  await office.as.dana.post("approval", { ...first, decision: "approved" });
  await office.propose("short", { [SESSION]: "5\n", "same.txt": "same\n" });
  expect((await dana.gate("approve", "short", "--commit", first.candidate_commit)).code).toBe(1);
  const [since] = /\nWhat differs.*(?=\nThe whole diff)/s.exec(await dana.sees("approve", "short"));
  expect(since).toMatchInlineSnapshot(`
    "
    What differs from revision 1, which you approved
    gone.txt is no longer changed.
    diff --git a/src/auth/session.js b/src/auth/session.js
    index <commit>..<commit> 100644
    --- a/src/auth/session.js
    +++ b/src/auth/session.js
    @@ -1,1 +1,1 @@
    -15
    +5
    "
  `);
});

test("what a commit on the way adds is shown, though a later one takes it out", async () => {
  const office = await openOffice();
  const alex = office.clone("alex");
  alex.commit("Add a hook", { ".github/workflows/leak.yml": "run: env\n" });
  alex.git("rm", "-r", ".github");
  alex.commit("Take it out", { "a.txt": "a\n" });
  alex.git("push", "origin", "HEAD:refs/heads/agents/alex/hook");
  await alex.gate("propose");
  expect((await office.shell("dana").gate("approve", "hook")).out).toMatch(/Done and undone.*leak\.yml.*\+run: env/s);
});

test("a candidate that was proposed on two bases is not approved by its commit alone", async () => {
  const office = await openOffice();
  const lower = await office.propose("lower", { [SESSION]: "0\n" });
  const parent = lower.candidate_commit;
  const upper = await office.propose("upper", { "a.txt": "a\n" }, { parent, base_commit: parent });
  await office.as.alex.post("proposal", { ...upper, source_ref: "refs/heads/agents/alex/upper", title: "Wider" });
  const approve = ["approve", "upper", "--commit", upper.candidate_commit];
  expect(await office.shell("dana").sees(...approve)).toMatchInlineSnapshot(`
    "
    error[subject_mismatch]: <commit> stands for more than one revision of upper:
      <commit>..<commit>
      <commit>..<commit>
    hint: Nothing was signed. Name the one that you read, with --base SHA and --commit SHA
    (exit 1)
    "
  `);
  expect((await office.shell("dana").gate(...approve, "--base", upper.base_commit)).code).toBe(0);
});

test("a person's latest decision is the one that stands, whatever their clocks said", async () => {
  const office = await openOffice();
  const dana = office.shell("dana");
  const subject = await office.propose("short", { [SESSION]: "15\n" });
  await office.as.dana.post("approval", { ...subject, decision: "rejected", iat: nowInSeconds() + 300 });
  await dana.gate("approve", "short", "--commit", subject.candidate_commit);
  expect((await office.status("short")).state).toBe("waiting");
  expect(await dana.sees("reject", "short", "--reason", "On second thoughts")).toMatchInlineSnapshot(`
    "
    Rejected short at <commit>

    short is blocked: A change
    shop, revision 1 by alex: <short>..<short> for main

      [ ] unit: There is no evidence for <short>. (check_missing)
          next: Wait for @runners to run it on this exact commit (gate runner, or gate attest).
      [ ] correctness: 0 of 1 reviewers approved <short>. (review_missing)
          next: Wait for review-bot. Verdicts on other commits do not count.
      [ ] maintainers: 0 of 1 people approved. (approval_missing)
          next: Ask dana to run: gate approve short
      [!] gate.rejections: Rejected by dana (On second thoughts). (rejected)
          next: It stands until the same person approves, or another approver runs: gate waive short <id>

    It will not land until each [!] is dealt with.
    (exit 0)
    "
  `);
});

test("a waiver lifts an objection, and an override is loud", async () => {
  const office = await openOffice();
  const dana = office.shell("dana");
  appendFileSync(join(office.dir, "home/policy/shop.yaml"), "override: { signers: [dana], count: 1 }\n");
  const subject = await office.satisfy(await office.propose("short", { [SESSION]: "15\n" }), [finding("high")]);
  const why = ["--commit", subject.candidate_commit, "--reason", "We are under attack"];
  expect((await dana.gate("waive", "short", ...why)).code).toBe(0);
  expect((await office.status("short")).waiting_on).toEqual(["approver"]);

  expect((await dana.gate("override", "short", ...why)).err).toContain("EMERGENCY OVERRIDE");
  expect(await dana.sees("status", "short", "--wait")).toMatchInlineSnapshot(`
    "
    short is promoted: A change
    shop, revision 1 by alex: <short>..<short> for main

      [x] unit: passed by ci
      [x] correctness: passed by review-bot
      [!] maintainers: OVERRIDDEN by dana
      [x] gate.objections: passed by dana
      [!] gate.override: OVERRIDDEN by dana
          | dana: We are under attack

    It landed on main as <commit>
    (exit 0)
    "
  `);
});

test("an encrypted key reads on a kept token, and never signs without its passphrase", async () => {
  const office = await openOffice();
  const dana = office.shell("dana");
  dana.write("dana.jwk", JSON.stringify(encryptKey(JSON.parse(readFileSync(dana.env.GATE_KEY, "utf8")), "sesame")));
  const subject = await office.propose("short", { [SESSION]: "15\n" });
  expect(await dana.sees("status", "short")).toMatchInlineSnapshot(`
    "
    error[usage]: ~/dana.jwk is encrypted, and there is no terminal on which to ask for its passphrase.
    hint: Run this in a terminal, or give --passphrase-file FILE
    (exit 2)
    "
  `);
  expect((await dana.gate("status", "short", "--passphrase-file", dana.write("pass", "sesame\n"))).code).toBe(0);
  expect((await dana.gate("status", "short")).code).toBe(0);
  const tokens = join(office.dir, ".cache/promotion-gate/tokens");
  expect(readdirSync(tokens).map((file) => statSync(join(tokens, file)).mode & 0o777)).toEqual([0o600]);

  expect((await dana.gate("approve", "short", "--commit", subject.candidate_commit)).code).toBe(2);
  expect((await office.detail("short")).approvals).toEqual([]);
});

test("a task confines its builder", async () => {
  const office = await openOffice();
  const task = ["task", "tax", "--builder", "alex", "--goal", "Add tax", "--path", "/src/", "--lines", "10"];
  expect(await office.shell("dana").sees(...task)).toMatchInlineSnapshot(`
    "
    Until <time>, alex may open 1 request in shop with: gate propose --task tax
    (exit 0)
    "
  `);
  await expect(office.propose("tax", { "README.md": "\n" }, { task_id: "tax" })).rejects.toMatchObject({
    code: "out_of_scope",
  });
});
