import { GitHubServer, NAME, OWNER, refusal } from "./github-server.ts";
import { MAIN } from "./repo.ts";
import { createWorld } from "./world.ts";

export { NAME, OWNER, refusal };

export const APPS = {
  read: { contents: "read", pull_requests: "read" },
  push: { contents: "write", workflows: "write" },
  publish: { checks: "write", pull_requests: "write", issues: "write" },
  dispatch: { actions: "write" },
};

function assertFits(text = "", most = 65_535) {
  if (Buffer.byteLength(text) > most) throw refusal(422, `Text is too long (maximum is ${most} characters)`);
}

/** A stateful GitHub over a real repository. What has been posted is in its lists. */
export class GitHub extends GitHubServer {
  pulls = [];
  checkRuns = [];
  statuses = [];
  reviews = [];
  comments = [];
  issues = [];
  /** Newest first. */
  pushes = [];
  /** The owners of forks that anyone may see. */
  publicForks = [];

  constructor(remote) {
    super(remote);
    this.#servePulls();
    this.#serveChecks();
    this.#serveTalk();
  }

  knows(owner, repo, call) {
    return super.knows(owner, repo) || (call.id === "repos/list-activities" && this.publicForks.includes(owner));
  }

  /** Commits to a branch as `login`, here or in the fork of `owner`. Open pull requests follow their branch. */
  push(login, branch, files, { owner = OWNER, parents = [this.remote.tip()] } = {}) {
    const ref = `refs/heads/${branch}`;
    const after = this.remote.commit(owner === OWNER ? ref : `refs/forks/${owner}/${branch}`, parents, files);
    this.pushes.unshift({ owner, ref, after, activity_type: "push", actor: { login } });
    for (const pull of this.pulls) {
      if (pull.state === "open" && pull.head.ref === branch && pull.head.repo.owner.login === owner)
        this.#setHead(pull, after);
    }
    return after;
  }

  /** Opens a pull request, and returns it. A test may change its `state`, `draft` or `base`. */
  open(login, branch, { owner = OWNER, ...fields } = {}) {
    const repoOf = (login) => ({ name: NAME, full_name: `${login}/${NAME}`, owner: { login } });
    const pull = {
      number: this.#nextNumber(),
      state: "open",
      draft: false,
      title: `Title of ${branch}`,
      user: { login },
      head: { ref: branch, repo: repoOf(owner) },
      base: { ref: "main", repo: repoOf(OWNER) },
      ...fields,
    };
    this.#setHead(pull, this.remote.tip(owner === OWNER ? `refs/heads/${branch}` : `refs/forks/${owner}/${branch}`));
    this.pulls.push(pull);
    return pull;
  }

  /** A pull request as it stands. It turns merged once its head is on the target, however that came about. */
  pull(number) {
    const pull = this.pulls.find((each) => each.number === number);
    if (!pull) throw refusal(404, "Not Found");
    this.#settle();
    return pull;
  }

  #settle() {
    const landed = new Set(this.remote.git(["rev-list", MAIN]).split("\n"));
    for (const pull of this.pulls) {
      if (pull.state === "open" && landed.has(pull.head.sha)) Object.assign(pull, { state: "closed", merged: true });
    }
  }

  #nextNumber = () => this.pulls.length + this.issues.length + 1;

  #setHead(pull, sha) {
    pull.head.sha = sha;
    this.remote.git(["update-ref", `refs/pull/${pull.number}/head`, sha]);
  }

  #keep(list, fields, { login }) {
    list.push({ id: list.length + 1, user: { login }, ...fields });
    return list.at(-1);
  }

  #servePulls() {
    this.endpoint("pulls/list", "pull_requests:read", ({ params: { state = "open", base } }) => {
      this.#settle();
      return this.pulls.filter((pull) => pull.state === state && (!base || pull.base.ref === base)).reverse();
    });
    this.endpoint("pulls/get", "pull_requests:read", ({ params }) => this.pull(params.pull_number));
    this.endpoint("pulls/update", "pull_requests:write", ({ params, body }) =>
      Object.assign(this.pull(params.pull_number), body),
    );
    this.endpoint("repos/list-activities", "contents:read", ({ params: { owner, ref } }) =>
      this.pushes.filter((push) => push.owner === owner && push.ref === ref),
    );
  }

  #serveChecks() {
    const checked = ({ body, caller }) => {
      if (!caller.app) throw refusal(403, "You must authenticate via a GitHub App.");
      assertFits(body.output?.summary);
      return { ...body, app: { id: caller.app } };
    };
    this.endpoint("checks/create", "checks:write", (call) => this.#keep(this.checkRuns, checked(call), call.caller));
    this.endpoint("checks/update", "checks:write", (call) => {
      const run = this.checkRuns.find(({ id, app }) => id === call.params.check_run_id && app.id === call.caller.app);
      if (!run) throw refusal(404, "Not Found");
      // GitHub is reported not to reopen a run that has completed.
      if (run.status === "completed" && call.body.status !== "completed") return run;
      return Object.assign(run, checked(call));
    });
    this.endpoint("checks/list-for-ref", "checks:read", ({ params: { ref, app_id } }) => {
      const check_runs = this.checkRuns.filter(
        ({ head_sha, app }) => head_sha === ref && (!app_id || app.id === app_id),
      );
      return { total_count: check_runs.length, check_runs };
    });
    this.endpoint("repos/create-commit-status", "statuses:write", ({ params: { sha }, body, caller }) => {
      if (body.description?.length > 140) throw refusal(422, "description is too long (maximum is 140 characters)");
      return this.#keep(this.statuses, { sha, ...body }, caller);
    });
    this.endpoint("repos/get-combined-status-for-ref", "statuses:read", ({ params: { ref } }) => ({
      statuses: [
        ...new Map(this.statuses.filter(({ sha }) => sha === ref).map((each) => [each.context, each])).values(),
      ],
    }));
  }

  /** Whether a line of the head is in a hunk of the pull request's diff. */
  #isInDiff({ head }, { path, line }) {
    const hunks = this.remote.git(["diff", `${MAIN}...${head.sha}`, "--", path]).matchAll(/^@@ \S+ \+(\d+),?(\d*)/gm);
    return [...hunks].some(([, first, count]) => line >= Number(first) && line < Number(first) + Number(count || 1));
  }

  #serveTalk() {
    const on = (list, number) => list.filter((each) => each.number === number);
    this.endpoint("pulls/create-review", "pull_requests:write", ({ params: { pull_number: number }, body, caller }) => {
      for (const part of [body, ...(body.comments ?? [])]) assertFits(part.body);
      const pull = this.pull(number);
      if (body.comments?.some((comment) => !this.#isInDiff(pull, comment)))
        throw refusal(422, "Line could not be resolved");
      return this.#keep(this.reviews, { number, ...body }, caller);
    });
    this.endpoint("pulls/list-reviews", "pull_requests:read", ({ params }) => on(this.reviews, params.pull_number));
    this.endpoint("issues/create-comment", "pull_requests:write", ({ params, body, caller }) => {
      assertFits(body.body);
      return this.#keep(this.comments, { number: params.issue_number, ...body }, caller);
    });
    this.endpoint("issues/list-comments", "pull_requests:read", ({ params }) => on(this.comments, params.issue_number));
    this.endpoint("issues/create", "issues:write", ({ body, caller }) => {
      assertFits(body.body);
      if (body.title.length > 256) throw refusal(422, "title is too long (maximum is 256 characters)");
      return this.#keep(this.issues, { number: this.#nextNumber(), ...body }, caller);
    });
    this.endpoint("issues/list-for-repo", "issues:read", () => this.issues.toReversed());
  }
}

/**
 * A world whose remote is on the fake GitHub, as `world.github`, with an App for each purpose and its key in place.
 * `policy.forge` adds to `world.forge`, which a later `setPolicy` must be given again.
 */
export async function createGitHubWorld(policy = {}, { start = true, ...options } = {}) {
  const world = await createWorld({}, { ...options, start: false });
  world.github = await new GitHub(world.remote).start();
  world.remoteUrl = world.github.url;
  const apps = {};
  for (const [purpose, permissions] of Object.entries(APPS)) {
    const { id, privateKey } = world.github.addApp(`gate-${purpose}`, permissions);
    world.write(`secrets/${purpose === "push" ? "promoter" : "api"}/app-${id}.pem`, privateKey);
    apps[purpose] = id;
  }
  world.forge = { kind: "github", apps, ...policy.forge };
  world.setPolicy({ ...policy, forge: world.forge });
  if (start) await world.start();
  return world;
}
