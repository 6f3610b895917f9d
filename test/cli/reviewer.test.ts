import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";
import { cloneOf, detailOf, shellOf } from "./shell.ts";

const FINDINGS = `\ufeff- severity: high\r
  path: src/tax.js\r
  lines: 1\r
  claim: The rate is wrong.\r
  evidence: |\r
    It should be 0.2.\r
    See the café's receipt.\r
`;

test("a verdict is for the commit checked out, even when the builder has proposed another since", async () => {
  const world = await createWorld({ landing: "queue" });
  const first = await world.propose({ "src/tax.js": "0.2\n" }, { id: "tax" });
  const reviewer = cloneOf(world, "rita");
  reviewer.git("switch", "--detach", first.candidate);
  await world.propose({ "src/tax.js": "0\n" }, { id: "tax" });

  const { record } = await reviewer.json("verdict", "tax", "--approve");
  expect(record).toMatchObject({ ...first.subject, review: "correctness", verdict: "approved" });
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
  expect((await shellOf(world, "rita").gate("verdict", "tax", "--approve")).code).toBe(2);
  expect((await detailOf(world, "tax")).verdicts).toHaveLength(1);
});

test("findings object, show to the builder, and are resolved on a later revision", async () => {
  const world = await createWorld({ landing: "queue" });
  const reviewer = shellOf(world, "rita");
  const on = ({ candidate }) => ["verdict", "tax", "--commit", candidate.slice(0, 8)];
  const first = await world.propose({ "src/tax.js": "2\n" }, { id: "tax" });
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
  expect(await shellOf(world, "ada").sees("show", "tax", "--diff")).toMatchInlineSnapshot(`
    "
    tax is blocked: Title of tax
    books, revision 1 by ada: <short>..<short> for main

    Conditions
      [ ] unit: There is no evidence for <short>. (check_missing)
          next: Wait for ci, ci2 to run it on this exact commit (gate runner, or gate attest).
      [!] correctness: rita objects at src/tax.js:1: The rate is wrong. (changes_requested)
          next: Fix what was found (gate show tax) and propose again. If it is wrong, a person may run: gate waive tax <short> --reason TEXT

    Reviewers
      correctness  remy  has not answered
      correctness  rita  objected

    Findings
      <short>  new  high  src/tax.js:1
        blocks (objection <short>), on a changed line
        rita (correctness): high
        | The rate is wrong.
        | Evidence: It should be 0.2.
        | See the café's receipt.

    Provenance, as its builder gives it
      unknown

    History
      <time>  ada proposed <short> as revision 1
      <time>  rita reviewed <short> for correctness: changes_requested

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

  const second = await world.propose({ "src/tax.js": "2\n", "src/rate.js": "/ 10\n" }, { id: "tax" });
  await reviewer.gate(...on(second), "--approve", "--resolves", id.slice(0, 12));
  expect((await detailOf(world, "tax")).status.waiting_on).toEqual(["runner"]);
});
