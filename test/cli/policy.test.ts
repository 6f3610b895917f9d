import { join } from "node:path";
import { expect, test } from "vitest";
import { initHome } from "../../src/home/init.ts";
import { MAIN, numbered, Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { Shell } from "./shell.ts";

const policyFor = (remote) => `version: 1
remote: ${remote}
target: refs/heads/main
builders:
  alex: { refs: refs/heads/agents/alex/, paths: [/src/] }
limits: { lines: 100 }
reviews:
  correctness: { reviewers: [review-bot] }
approvals:
  maintainers: { approvers: [dana] }
require: [correctness]
sensitive: { require: [maintainers], paths: [/src/refund/] }
rules:
  - { name: api, paths: [/src/api/], require: [maintainers] }
`;

/** Five changes, of which one is a merge of two commits. */
function withHistory() {
  const shell = new Shell(scratch(), { env: { GATE_HOME: "gate" } });
  const repo = new Repo(join(shell.dir, "shop.git"));
  const add = (files) => repo.commit(MAIN, [repo.tip()], files);
  repo.commit(MAIN, [], { "src/cart.js": "1\n" });
  add({ "src/cart.js": "2\n" });
  add({ "package.json": "{}\n", "src/api/v1.js": "1\n" });
  const first = repo.commit("refs/heads/side", [repo.tip()], { "src/api/v2.js": "1\n" });
  const second = repo.commit("refs/heads/side", [first], { "src/api/v2.js": "2\n" });
  repo.commit(MAIN, [repo.tip(), second], { "src/api/v2.js": "2\n" });
  add({ "src/big.js": numbered(200) });
  add({ "README.md": "shop\n" });
  initHome(join(shell.dir, "gate"), "acme");
  shell.write("gate/policy/shop.yaml", policyFor(repo.dir));
  return { shell, repo };
}

test("check gives the file and line of each fault, and warns of a pattern that matches nothing", async () => {
  const { shell } = withHistory();
  shell.write("gate/keys/dana.yaml", "kind: human\nrole: [approver]\n");
  expect(await shell.sees("policy", "check")).toMatchInlineSnapshot(`
    "
    error: gate/keys/dana.yaml:2: role: unknown key. Did you mean roles? The choices are kind, roles, teams, owner, family, models, logins, emails, keys, oidc.
    error: gate/policy/shop.yaml:5: builders.alex: alex has no valid key file. To use it, enrol it with: gate key new alex --role builder --home DIR
    error: gate/policy/shop.yaml:8: reviews.correctness.reviewers[0]: review-bot has no valid key file. To use it, enrol it with: gate key new review-bot --role reviewer --home DIR
    error: gate/policy/shop.yaml:8: reviews.correctness: needs 1 reviewer, and nobody can sign. List or enrol more reviewers.
    error: gate/policy/shop.yaml:10: approvals.maintainers.approvers[0]: dana has no valid key file. To use it, enrol it with: gate key new dana --role approver --home DIR
    error: gate/policy/shop.yaml:10: approvals.maintainers: needs 1 approver, and nobody can sign. List or enrol more approvers.
    warning: gate/policy/shop.yaml:12: sensitive.paths[0]: /src/refund/ matches no file in the repository. Check its spelling. A pattern with a slash before its end starts from the root.
    1 policy file and 0 valid key files: 6 errors, 1 warning.
    (exit 1)
    "
  `);
});

test("explain says what paths or commits would require, and why", async () => {
  const { shell } = withHistory();
  expect(
    await shell.sees("policy", "explain", "./src/api/v1.js", "package.json", "--builder", "alex"),
  ).toMatchInlineSnapshot(`
    "
    correctness (review)
      because the policy requires it of every change
    maintainers (approval)
      because package.json is sensitive (dependencies)
      because rule api covers src/api/v1.js

    It would be refused (out_of_scope): The scope of alex covers /src/, but the change touches package.json.
    A person must approve it.
    (exit 0)
    "
  `);
  expect(await shell.sees("policy", "explain", "--range", "main~1..main")).toMatchInlineSnapshot(`
    "
    correctness (review)
      because the policy requires it of every change

    It needs no person.
    (exit 0)
    "
  `);
  expect((await shell.gate("policy", "explain", "main~1..main")).code).toBe(2);
});

test("simulate gives the share of real changes that each rule would have caught", async () => {
  const { shell } = withHistory();
  expect(await shell.sees("policy", "simulate")).toMatchInlineSnapshot(`
    "
    Of the last 5 changes to refs/heads/main, 2 (40%) would have needed no person.

    Sent to a person: 2 (40%)
      BY                  CHANGES  BY IT ALONE  LATEST
      rule api            2 (40%)  1 (20%)      <short> src/api/v2.js
      group dependencies  1 (20%)  0 (0%)       <short> package.json

    Refused: 1 (20%)
      BY           CHANGES  BY IT ALONE  LATEST
      over_budget  1 (20%)  1 (20%)      <short> The change has 200 changed lines, and the policy allows 100.
    (exit 0)
    "
  `);
});

test("simulate takes a draft and a clone with no home, and believes none of the clone's attributes", async () => {
  const { shell, repo } = withHistory();
  shell.git("clone", repo.dir, "clone");
  shell.write("clone/.git/info/attributes", "* -diff\n");
  shell.write("draft.yaml", policyFor("https://forge.example/acme/shop.git"));
  const args = ["--home", "nowhere", "--policy", "draft.yaml", "--repo", "clone", "--last", "2", "--builder", "alex"];
  const { changes, refused } = await shell.json("policy", "simulate", ...args);
  expect([changes, refused.rules.map(({ rule }) => rule)]).toEqual([2, ["out_of_scope", "over_budget"]]);
});
