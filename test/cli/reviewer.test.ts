import { expect, test } from "vitest";
import { openOffice } from "./office.ts";

const FINDINGS = `\ufeff- severity: high\r
  path: src/tax.js\r
  lines: 1\r
  claim: The rate is wrong.\r
  evidence: |\r
    It should be 0.2.\r
    See the café's receipt.\r
`;

test("a verdict is for the commit checked out, even when the builder has proposed another since", async () => {
  const office = await openOffice();
  const first = await office.propose("tax", { "src/tax.js": "0.2\n" });
  const reviewer = office.clone("review-bot");
  reviewer.git("switch", "--detach", first.candidate_commit);
  await office.propose("tax", { "src/tax.js": "0\n" });

  const { record } = await reviewer.json("verdict", "tax", "--approve");
  expect(record).toMatchObject({ ...first, review: "correctness", verdict: "approved" });
  reviewer.write("src/tax.js", "edited\n");
  expect(await reviewer.sees("verdict", "tax", "--approve")).toMatchInlineSnapshot(`
    "
    error[bad_input]: What is checked out differs from its commit in src/tax.js
    hint: Name the commit that you reviewed with --commit SHA
    (exit 1)
    "
  `);
  reviewer.git("switch", "--force", "main");
  expect(await reviewer.sees("verdict", "tax", "--approve")).toMatchInlineSnapshot(`
    "
    error[subject_mismatch]: tax proposes <short> on <short>, not <short>.
    hint: Nothing was signed. To read what it proposes, run: gate show tax --diff
    (exit 1)
    "
  `);
  expect((await office.shell("review-bot").gate("verdict", "tax", "--approve")).code).toBe(2);
  expect((await office.detail("tax")).verdicts).toHaveLength(1);
});

test("findings object, show to the builder, and are resolved on a later revision", async () => {
  const office = await openOffice();
  const reviewer = office.shell("review-bot");
  const on = ({ candidate_commit }) => ["verdict", "tax", "--commit", candidate_commit.slice(0, 8)];
  const first = await office.propose("tax", { "src/tax.js": "2\n" });
  reviewer.write("bad.json", '{ "findings": [\n{ "severity": "hihg", "path": "a", "claim": "b", "evidence": "c" }] }');
  expect(await reviewer.sees(...on(first), "--findings", "bad.json")).toMatchInlineSnapshot(`
    "
    error[bad_input]: bad.json:2: findings[0].severity: unknown value hihg. Did you mean high? The choices are critical, high, medium, low.
    hint: Correct the file, and try again.
    (exit 1)
    "
  `);
  reviewer.write("none.json", "[]");
  expect((await reviewer.gate(...on(first), "--findings", "none.json")).code).toBe(2);

  const { id } = await reviewer.json(...on(first), "--findings", reviewer.write("findings.yaml", FINDINGS));
  expect(await office.shell("alex").sees("show", "tax", "--diff")).toMatchInlineSnapshot(`
    "
    tax is blocked: A change
    shop, revision 1 by alex: <short>..<short> for main

    Conditions
      [ ] unit: There is no evidence for <short>. (check_missing)
          next: Wait for @runners to run it on this exact commit (gate runner, or gate attest).
      [!] correctness: Objection by review-bot at src/tax.js:1: The rate is wrong. (changes_requested)
          next: Fix what was found (gate show tax) and propose again. If it is wrong, a person may run: gate waive tax <id>

    Standing against it
      objection <short> from review-bot, raised on tax
        high src/tax.js:1
          | The rate is wrong.
          | Evidence: It should be 0.2.
          | See the café's receipt.

    Reviews
      correctness: changes_requested from review-bot

    History
      <time>  alex proposed <short> as revision 1
      <time>  review-bot reviewed <short> for correctness: changes_requested

    The change: 1 file in 1 commit, +1 -0
      added  +1 -0  src/tax.js

    The whole diff
    diff --git a/src/tax.js b/src/tax.js
    new file mode 100644
    index <commit>..<commit>
    --- /dev/null
    +++ b/src/tax.js
    @@ -0,0 +1,1 @@
    +2
    (exit 0)
    "
  `);

  const second = await office.propose("tax", { "src/tax.js": "2\n", "src/rate.js": "/ 10\n" });
  await reviewer.gate(...on(second), "--approve", "--resolves", id.slice(0, 12));
  expect((await office.status("tax")).waiting_on).toEqual(["runner"]);
});
