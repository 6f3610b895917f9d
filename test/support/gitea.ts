import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { protectForGate } from "./gitea-process.mjs";
import { eventually } from "./processes.ts";
import { enrolRelay, RELAYING, WEBHOOK_SECRET, webhookUrlOf } from "./pull-requests.ts";
import { GIT_ENV, MAIN } from "./repo.ts";
import { createWorld, REPOSITORY } from "./world.ts";

export { GATE_SCOPES, startGitea } from "./gitea-process.mjs";

let repositories = 0;

/**
 * A world on a new repository of a running Gitea, protected as the docs say, with a relay and a webhook.
 * `world.remote` is then only a clone in which to make commits, and `world.gitea` acts on the real one.
 */
export async function createGiteaWorld(gitea, policy = {}, options = {}) {
  const name = `books-${++repositories}`;
  const world = await createWorld({}, { ...options, start: false });
  world.remoteUrl = `${gitea.url}/acme/${name}.git`;
  const git = (login, ...args) =>
    promisify(execFile)("git", args, { env: { ...GIT_ENV, ...gitea.gitEnv(login), GIT_DIR: world.remote.dir } });
  const call = (login, method, path, body) => gitea.call(login, method, `/repos/acme/${name}${path}`, body);
  const push = (login, commit, ref) => git(login, "push", world.remoteUrl, `${commit}:${ref}`);
  world.gitea = {
    call,
    push,
    get: (path) => call("admin", "GET", path),
    open: (login, head, fields) =>
      call(login, "POST", "/pulls", { head, base: "main", title: `Title of ${head}`, ...fields }),
    /** Waits for a change to be promoted, and returns its commit, which the target on Gitea holds. */
    async lands(change) {
      const commit = await eventually(async () => (await world.status(change, { wait: 1 })).promoted_commit);
      await git("admin", "fetch", world.remoteUrl, `${MAIN}:${MAIN}`);
      world.remote.git(["merge-base", "--is-ancestor", commit, MAIN]);
      return commit;
    },
  };

  await gitea.call("admin", "POST", "/orgs/acme/repos", { name, private: true, default_branch: "main" });
  await push("admin", MAIN, MAIN);
  await eventually(async () => !(await world.gitea.get("")).empty);
  await protectForGate(
    gitea,
    name,
    Object.keys(gitea.tokens).filter((login) => !/^(admin|gate-)/.test(login)),
  );

  enrolRelay(world);
  world.write(`secrets/api/${REPOSITORY}.token`, gitea.tokens["gate-read"]);
  world.write(`secrets/promoter/${REPOSITORY}.token`, gitea.tokens["gate-push"]);
  world.write(`secrets/api/publish/${REPOSITORY}.token`, gitea.tokens["gate-publish"]);
  world.setPolicy({ ...RELAYING, ...policy, forge: { kind: "gitea", ...RELAYING.forge, ...policy.forge } });
  await world.start();
  const config = { url: webhookUrlOf(world), content_type: "json", secret: WEBHOOK_SECRET };
  await call("admin", "POST", "/hooks", {
    type: "gitea",
    active: true,
    events: ["pull_request_only", "pull_request_sync"],
    config,
  });
  return world;
}
