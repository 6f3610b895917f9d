import { type ChangedFile, type Edit, MODE } from "../change/types.ts";
import { permitting, wideMatcher } from "./patterns.ts";
import type { Group } from "./schema.ts";

interface BuiltIn {
  why: string;
  /** Patterns, separated by spaces. They ignore case and match folders too, so a plain word makes a poor one. */
  paths: Record<string, string>;
  /** What else falls in the group, in words. `groupsByNature` and `demandsOf` decide it. */
  also?: string;
}

/** What is sensitive without any configuration. The table in docs/policy.md is written from this one. */
export const SENSITIVE: Record<Group, BuiltIn> = {
  ci: {
    why: "It decides what the checks run, often with secrets at hand.",
    also: "each check's own `inputs`",
    paths: {
      Forges: `**/.github/workflows/ **/.github/actions/ action.yml action.yaml .gitea/workflows/ .forgejo/workflows/
        *.gitlab-ci.yml .gitlab/ci/ bitbucket-pipelines.yml azure-pipelines*.yml azure-pipelines*.yaml
        .azure-pipelines/`,
      "CI services": `Jenkinsfile* *.jenkinsfile .circleci/ .buildkite/ .travis.yml .drone.yml .woodpecker*
        .cirrus.yml appveyor.yml .appveyor.yml .teamcity/ .tekton/ .semaphore/ cloudbuild*.yaml cloudbuild*.yml
        buildspec*.yml .ci/ /ci/`,
      "Build tools": `Makefile Makefile.am Makefile.in GNUmakefile *.mk justfile Taskfile.yml Taskfile.yaml Rakefile
        magefile.go build.rs .bazelrc *.bzl turbo.json nx.json Directory.Build.* *.cake`,
      "Build wrappers": "gradlew gradlew.bat **/gradle/wrapper/ mvnw mvnw.cmd .mvn/",
      Hooks: ".husky/ .githooks/ .pre-commit-config.yaml lefthook.yml .lefthook.yml",
      Releases: `.releaserc* release.config.* .release-it.* release-please-config.json .goreleaser.* release-plz.toml
        .changeset/config.json`,
      "Update bots": `.github/dependabot.yml .github/dependabot.yaml renovate.json renovate.json5 .renovaterc*
        .mergify.yml .github/mergify.yml`,
    },
  },
  tests: {
    why: "It can make a check pass by running less.",
    also: "any deleted test file",
    paths: {
      npm: `jest.config.* jest.setup.* vitest.config.* vitest.*.config.* vitest.setup.* vitest.workspace.* .mocharc*
        karma.conf.* playwright.config.* cypress.config.* ava.config.* wdio.conf.* .nycrc* .c8rc*`,
      Python: "pytest.ini .pytest.ini pytest.toml conftest.py tox.ini noxfile.py .coveragerc",
      Rust: "nextest.toml",
      JVM: "junit-platform.properties testng.xml",
      Ruby: ".rspec spec_helper.rb rails_helper.rb test_helper.rb .simplecov",
      ".NET": "*.runsettings xunit.runner.json",
      PHP: "phpunit.xml phpunit.xml.dist phpunit.dist.xml Pest.php behat.yml codeception.yml",
      Coverage: "codecov.yml .codecov.yml",
    },
  },
  dependencies: {
    why: "It brings in code that no reviewer reads.",
    paths: {
      npm: `package.json package-lock.json npm-shrinkwrap.json .npmrc yarn.lock .yarnrc .yarnrc.yml .yarn/ .pnp.*
        pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.* bun.lock bun.lockb bunfig.toml deno.json deno.jsonc deno.lock
        node_modules/`,
      Python: `pyproject.toml setup.py setup.cfg *requirements*.txt *requirements*.in **/requirements/*.txt
        **/requirements/*.in constraints*.txt Pipfile Pipfile.lock poetry.lock poetry.toml uv.lock uv.toml pdm.lock
        pylock*.toml pip.conf environment.yml environment.yaml conda-lock.yml pixi.toml pixi.lock`,
      Go: "go.mod go.sum go.work go.work.sum",
      Rust: "Cargo.toml Cargo.lock .cargo/ rust-toolchain rust-toolchain.toml",
      JVM: `pom.xml *.gradle *.gradle.kts gradle.properties *.lockfile *.versions.toml verification-metadata.xml
        buildSrc/ *.sbt ivy.xml deps.edn project.clj`,
      Ruby: "Gemfile Gemfile.lock *.gemfile *.gemspec gems.rb gems.locked .bundle/",
      ".NET": `*.csproj *.fsproj *.vbproj Directory.Packages.props packages.config packages.lock.json nuget.config
        /global.json dotnet-tools.json paket.dependencies paket.lock`,
      PHP: "composer.json composer.lock",
      Others: `Package.swift Package.resolved Podfile Podfile.lock pubspec.yaml pubspec.lock mix.exs mix.lock
        conanfile.* vcpkg.json MODULE.bazel WORKSPACE.bazel flake.nix flake.lock .tool-versions mise.toml`,
      "Copied code": "vendor/ third_party/ patches/",
    },
  },
  deployment: {
    why: "It changes production, or its data, in ways that tests do not show.",
    paths: {
      Containers: `Dockerfile* *.dockerfile Containerfile* .dockerignore docker-compose*.yml docker-compose*.yaml
        compose.yml compose.yaml compose.*.yml compose.*.yaml docker-bake.*`,
      Infrastructure: `*.tf *.tf.json *.tfvars *.tfvars.json *.tofu .terraform.lock.hcl terragrunt.hcl *.pkr.hcl
        Pulumi.yaml Pulumi.*.yaml cdk.json *.bicep cloudformation/ samconfig.toml ansible/ ansible.cfg`,
      Kubernetes: `Chart.yaml Chart.lock /charts/ /chart/ helm/ helmfile* **/charts/*/templates/
        **/charts/*/values*.yaml kustomization.yaml kustomization.yml skaffold.yaml k8s/ /kubernetes/`,
      Platforms: `/deploy/ Procfile fly.toml vercel.json netlify.toml render.yaml serverless.yml serverless.yaml
        wrangler.toml wrangler.json* firebase.json /app.yaml appspec.yml **/config/deploy.* .env .env.production`,
      Databases: "migrations/ **/db/migrate/ **/db/migration/ **/db/changelog/ **/alembic/versions/",
    },
  },
  access: {
    why: "It decides who gets in, and who is charged.",
    paths: {
      "Sign-in": "auth/ authn/ authz/ authentication/ authorization/ authorisation/ oauth/ oauth2/ rbac/",
      Money: "payment/ payments/ billing/",
    },
  },
  agents: {
    why: "It instructs the agents that write and review the next change.",
    paths: {
      Instructions: `AGENTS.md AGENTS.override.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md SKILL.md .cursorrules
        .windsurfrules .clinerules .goosehints copilot-instructions.md .github/instructions/ .github/prompts/
        .github/agents/ .github/skills/`,
      Settings: `.agents/ .claude/ .claude-plugin/ .codex/ .cursor/ .gemini/ .windsurf/ .continue/ .roo/ .kiro/ .junie/
        .amazonq/ .openhands/ .opencode/ opencode.json .aider* .coderabbit.yaml`,
      Tools: ".mcp.json mcp.json .devcontainer/ .devcontainer.json **/.vscode/tasks.json .envrc",
    },
  },
  repository: {
    why: "It changes who must approve, or what git shows and fetches.",
    paths: { Git: ".gitattributes .gitmodules .lfsconfig", Forges: "CODEOWNERS .github/settings.yml" },
  },
  unreadable: {
    why: "A diff does not show what it does.",
    also: "submodule pointers, symlinks, names that are not UTF-8, and binary files other than images and fonts",
    paths: {},
  },
};

export const words = (text: string): string[] => text.trim().split(/\s+/);

const TESTS = `test/ tests/ __tests__/ __snapshots__/ spec/ e2e/ testdata/ *.test/ *.tests/ *.unittests/
  *.test.* *.spec.* *.cy.* *_test.* *_tests.* *_spec.rb test_*.py test_*.rb test-*.js tests.py tests.rs
  *.feature *.phpt`;

/** Here the capital is all that tells `CartTest.java` from `Latest.java`. */
const TEST_CLASSES = "*Test.* *Tests.* *Spec.scala *Spec.groovy *Spec.kt *IT.java **/src/*Test/";

const tests = wideMatcher(words(TESTS).map((pattern) => [pattern, true]));
const isTestClass = permitting(words(TEST_CLASSES));

export const isTestPath = (path: string): boolean => tests.matches(path).length > 0 || isTestClass(path);

const isLinkMode = (mode: string): boolean => mode === MODE.symlink || mode === MODE.submodule;

/** Whether the path is a submodule or a symlink, before or after the edit. */
export const isLink = ({ oldMode, newMode }: Edit): boolean => isLinkMode(oldMode) || isLinkMode(newMode);

/** The groups that an edit is in for what it is, not for where it is. */
export function groupsByNature(file: ChangedFile): Group[] {
  const groups: Group[] = [];
  if (file.newMode === MODE.absent && isTestPath(file.path)) groups.push("tests");
  if (isLink(file) || file.content === "binary" || !file.path.isWellFormed()) groups.push("unreadable");
  return groups;
}
