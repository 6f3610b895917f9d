import { expect, test } from "vitest";
import { describeProblem, Home } from "../../src/home/home.ts";
import { lint } from "../../src/policy/lint.ts";
import { PINS } from "../support/issuer.ts";
import { CAST, createWorld, POLICY, REPOSITORY } from "../support/world.ts";

const on = (branch) => PINS.workflow_ref.replace(/main$/, branch);
const REUSABLE = { repository_id: 4711, job_workflow_ref: on("anything"), job_workflow_sha: "a".repeat(40) };
const GITLAB = {
  project_id: 7,
  ci_config_ref_uri: "gitlab.com/acme/books//.gitlab-ci.yml@refs/heads/main",
  ref_protected: true,
  pipeline_source: "api",
};

/** Loads a home in which `ci` has these pins. Nothing is started, so no issuer is called. */
async function load(claims, { provider = "github", identity, prepare, ...oidc } = {}) {
  const world = await createWorld({}, { start: false });
  world.write("keys/ci.yaml", { ...CAST.ci, oidc: { provider, claims, ...oidc }, ...identity });
  prepare?.(world);
  const config = new Home(world.home).current();
  return { ...config, ci: config.keyring.get("ci"), said: config.problems.map(describeProblem).join("\n") };
}

test("sound pins load, with the provider's addresses, and count as a way to sign", async () => {
  const { ci, policies, keyring } = await load(PINS);
  expect(ci.oidc).toMatchObject({ keys_url: "https://token.actions.githubusercontent.com/.well-known/jwks" });
  expect(lint(policies.get(REPOSITORY), keyring).errors).toEqual([]);
  expect((await load(REUSABLE)).ci.oidc.claims.repository_id).toEqual(["4711"]);
  expect((await load(GITLAB, { provider: "gitlab", issuer: "https://git.example/" })).ci.oidc).toMatchObject({
    issuer: "https://git.example",
    keys_url: "https://git.example/oauth/discovery/keys",
  });
});

test("a workflow may come from another target of the same remote", async () => {
  const prepare = (world) =>
    world.write("policy/release.yaml", { ...POLICY, remote: world.remoteUrl, target: "refs/heads/release" });
  expect((await load({ ...PINS, workflow_ref: [on("main"), on("release")] }, { prepare })).said).toBe("");
});

const gitlab = { provider: "gitlab" };

test.each([
  [
    { ...PINS, repository_id: undefined, repository: "acme/books" },
    {},
    /repository_id is not pinned.*Set repository_id/,
  ],
  [{ repository_id: 1 }, {}, /workflow_ref is not pinned.*job_workflow_sha/],
  [{ ...PINS, event_name: undefined }, {}, /event_name is not pinned/],
  [{ ...PINS, event_name: ["push", "pull_request"] }, {}, /could come from a pull request/],
  [{ ...PINS, workflow_ref: "acme/books/.github/workflows/gate.yml@refs/pull/1/merge" }, {}, /a builder has edited/],
  [{ ...PINS, workflow_ref: [on("main"), on("agents/ada/ci")] }, {}, /lane of ada.*@refs\/heads\/main/],
  [{ ...PINS, job_workflow_ref: on("agents/bo/ci") }, {}, /lane of bo/],
  [{ ...PINS, workflow_ref: on("develop") }, {}, /does not guard this branch/],
  [{ ...REUSABLE, job_workflow_sha: "main" }, {}, /could be replaced/],
  [{ ...REUSABLE, job_workflow_ref: undefined }, {}, /every workflow in that commit/],
  [{ ...PINS, evnt_name: "push" }, {}, /Did you mean event_name/],
  [{ ...GITLAB, ci_config_sha: null }, gitlab, /is null.*defined in another project/],
  [{ ...GITLAB, ref_protected: undefined, ci_config_sha: "a".repeat(40) }, gitlab, /ref_protected is not pinned/],
  [{ ...GITLAB, pipeline_source: "merge_request_event" }, gitlab, /pull request/],
  [PINS, { issuer: "http://ci.example" }, /https/],
  [PINS, { identity: { roles: ["reviewer"] } }, /only for a service that is a runner/],
])("refuses %j", async (claims, options, problem) => {
  const { ci, said } = await load(claims, options);
  expect(said).toMatch(problem);
  expect(said).toMatch(/^keys\/ci.yaml:\d+: /);
  expect(ci).toBeUndefined();
});
