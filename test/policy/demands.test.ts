import { describe, expect, test } from "vitest";
import { MODE } from "../../src/change/types.ts";
import { demandsOf, describeCause } from "../../src/policy/demands.ts";
import { pattern } from "../../src/policy/pattern-syntax.ts";
import { isTestPath, SENSITIVE, words } from "../../src/policy/sensitive.ts";
import { deletion, edit, POLICY, policyWith } from "./support.ts";

const reviews = { ...POLICY.reviews, security: { reviewers: ["sam"] } };

function demands(files, changes = {}, { interim = [], builder = { name: "alex", teams: [] }, task } = {}) {
  const change = { files: files.map((file) => (typeof file === "string" ? edit(file) : file)), interim };
  return demandsOf({ policy: policyWith({ reviews, ...changes }), change, builder, task });
}
const extras = (...args) => [...demands(...args).requirements.keys()].filter((name) => !POLICY.require.includes(name));
const groupsOf = (file) => (demands([file]).requirements.get("maintainers") ?? []).map(({ name }) => name);

describe("without configuration", () => {
  test.each(
    Object.entries({
      ci: ".github/workflows/a.yml .gitlab-ci.yml Jenkinsfile tools/makefile gradlew .circleci/config.yml renovate.json",
      tests: "vitest.config.mts api/conftest.py phpunit.xml.dist .rspec",
      dependencies: `web/package-lock.json requirements-dev.txt go.sum Cargo.lock app/build.gradle.kts Gemfile
        Shop/Shop.csproj composer.lock vendor/a/b.go .npmrc`,
      deployment:
        "Dockerfile.prod compose.yaml infra/main.tf charts/shop/values.yaml db/migrate/1.rb a/migrations/1.sql",
      access: "src/Auth/login.ts src/auth/sécurité.ts src/auth/.cache/rules billing/a.py",
      agents: "src/AGENTS.md CLAUDE.md .cursor/rules/a.mdc .mcp.json",
      repository: ".github/CODEOWNERS a/.gitattributes .gitmodules",
    }),
  )("%s is sensitive", (group, paths) => {
    for (const path of words(paths)) expect(groupsOf(path), path).toEqual([group]);
  });

  test("ordinary files are not", () => {
    const paths = `src/author.ts src/authors/list.ts README.md src/build/plan.ts src/workspace/a.ts src/charts/Bar.tsx
      docs/requirements/login.md src/agents/planner.ts src/package.ts src/compose.ts test/cart.test.ts src/vendors.ts
      src/données.ts locales/en/global.json .gitignore tsconfig.json`;
    expect([...demands(words(paths)).sensitive]).toEqual([]);
    expect(groupsOf(edit("logo.png", { content: "media" }))).toEqual([]);
  });

  test.each([
    ["a deleted test", deletion("test/cart.test.ts"), ["tests"]],
    ["the source of a move", deletion("src/auth/login.ts"), ["access"]],
    ["a change of mode alone", edit("src/auth/a.sh", { newMode: MODE.executable }), ["access"]],
    ["a binary", edit("src/a.ts", { content: "binary" }), ["unreadable"]],
    ["a name that is not UTF-8", edit("src/caf\udce9.ts"), ["unreadable"]],
    ["a new symlink in a folder's place", edit("src/auth", { newMode: MODE.symlink }), ["access", "unreadable"]],
    ["a former submodule", edit("vendor", { oldMode: MODE.submodule }), ["dependencies", "unreadable"]],
  ])("%s is sensitive", (_, file, groups) => expect(groupsOf(file)).toEqual(groups));

  test("every built-in pattern is one that a policy could hold", () => {
    const all = Object.values(SENSITIVE).flatMap(({ paths }) => Object.values(paths).flatMap(words));
    expect(all.filter((text) => !pattern.safeParse(text).success)).toEqual([]);
  });

  test("test files are known by each ecosystem's names", () => {
    const tests = words(
      "a/__tests__/b.js a.spec.ts a_test.go test_a.py a_spec.rb CartTest.java Shop.Tests/A.cs Tests/A.php",
    );
    const others = words("Latest.java src/contest.ts attest/a.ts src/testing.md");
    expect([...tests, ...others].filter(isTestPath)).toEqual(tests);
  });
});

test("each requirement lists its causes, with checks first and approvals last", () => {
  const rules = [{ name: "api", paths: ["/src/api/", "*.ts"], except: ["*.md"], require: ["maintainers", "security"] }];
  const policy = { rules, require: ["correctness", "unit"], sensitive: { ...POLICY.sensitive, paths: ["/refunds/"] } };
  const task = { task_id: "cart", require: ["security"] };
  const { requirements, sensitive } = demands(["go.mod", "refunds/a", "src/api/a.md", "src/api/a.ts"], policy, {
    task,
  });

  expect([...requirements].map(([name, causes]) => [name, ...causes.map(describeCause)])).toEqual([
    ["unit", "the policy requires it of every change"],
    ["correctness", "the policy requires it of every change"],
    ["security", "task cart requires it", "rule api covers src/api/a.ts"],
    [
      "maintainers",
      "go.mod is sensitive (dependencies)",
      "refunds/a is sensitive (sensitive.paths)",
      "rule api covers src/api/a.ts",
    ],
  ]);
  expect([...sensitive]).toEqual(["go.mod", "refunds/a"]);
});

test("a task's requirement is not dropped when the policy stops defining it", () => {
  expect(extras(["go.mod"], {}, { task: { task_id: "t", require: ["gone"] } })).toEqual(["maintainers", "gone"]);
});

test("a path that only a middle commit holds counts, once", () => {
  const interim = [edit("auth/a"), edit("auth/b"), deletion("auth/a")];
  expect(demands(["a.ts"], {}, { interim }).requirements.get("maintainers")[0].paths).toEqual(["auth/a", "auth/b"]);
});

test("the last of thousands of files counts", () => {
  const files = Array.from({ length: 5000 }, (_, i) => `a/${i}.txt`);
  expect([...demands([...files, "z/migrations/1.sql"]).sensitive]).toEqual(["z/migrations/1.sql"]);
});

test("a check's inputs are sensitive", () => {
  const checks = { unit: { runners: ["ci"], inputs: ["/scripts/test.sh"] } };
  expect(extras(["scripts/test.sh"], { checks })).toEqual(["maintainers"]);
});

describe("a group's own settings", () => {
  const tuned = (dependencies) => ({ sensitive: { ...POLICY.sensitive, groups: { dependencies } } });

  test("except frees a path from that group only, and only as spelt", () => {
    const policy = tuned({ except: ["/examples/"] });
    expect(extras(["examples/package.json"], policy)).toEqual([]);
    expect(extras(["Examples/package.json"], policy)).toEqual(["maintainers"]);
    expect(extras(["examples/auth/package.json"], policy)).toEqual(["maintainers"]);
  });

  test("drop the person for the named builders only, and for that group only", () => {
    const policy = tuned({ require: ["security"], builders: ["@bots"] });
    const bot = { builder: { name: "updater", teams: ["bots"] } };
    expect(extras(["go.mod"], policy, bot)).toEqual(["security"]);
    expect([...demands(["go.mod"], policy, bot).sensitive]).toEqual(["go.mod"]);
    expect(extras(["go.mod"], policy)).toEqual(["maintainers"]);
    expect(extras(["auth/go.mod"], policy, bot)).toEqual(["security", "maintainers"]);
  });
});
