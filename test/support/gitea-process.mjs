// A real Gitea on loopback, for the services tests and the benchmark.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const NOBODY = 65_534;
const START_MS = 90_000;

/** Everything that would reach beyond this machine is off. */
const settingsFor = (dir, port) => `RUN_MODE = prod
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`;

export async function unusedPort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** `scopes` has each user's token scopes, by login. The organisation's owner, `admin`, is added. */
export async function startGitea(scopes) {
  const [dir, port] = [mkdtempSync(join(tmpdir(), "gate-gitea-")), await unusedPort()];
  const [url, config] = [`http://127.0.0.1:${port}`, join(dir, "app.ini")];
  writeFileSync(config, settingsFor(dir, port));
  // Gitea refuses to run as root.
  const account = process.getuid() === 0 && { uid: NOBODY, gid: NOBODY };
  if (account) for (const path of [dir, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: process.env.PATH, HOME: dir, USER: account ? "nobody" : userInfo().username };
  const options = { ...account, cwd: dir, env };
  const command = (...args) =>
    promisify(execFile)("gitea", [...args, "--config", config], options).catch((error) => {
      throw error.code === "ENOENT" ? new Error("gitea is not on PATH. Install it, from conda-forge for one.") : error;
    });

  await command("migrate");
  const tokens = {};
  for (const [login, scope] of Object.entries({ admin: "all", ...scopes })) {
    const user = [
      "--username",
      login,
      "--email",
      `${login}@example.invalid`,
      "--random-password",
      "--must-change-password=false",
    ];
    const { stdout } = await command(
      "admin",
      "user",
      "create",
      ...user,
      "--access-token",
      "--access-token-scopes",
      scope,
    );
    tokens[login] = /\b[0-9a-f]{40}\b/.exec(stdout)[0];
  }

  const child = spawn("gitea", ["web", "--config", config], { ...options, stdio: "ignore" });
  const exited = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  async function stop() {
    process.off("exit", kill);
    kill();
    await exited;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }

  const isUp = () =>
    fetch(`${url}/api/healthz`).then(
      ({ ok }) => ok,
      () => false,
    );
  for (const end = Date.now() + START_MS; !(await isUp()); await sleep(50)) {
    if (Date.now() < end && child.exitCode === null) continue;
    await stop();
    throw new Error("Gitea did not start.");
  }

  /** Returns the reply's JSON. A refusal is thrown, with its `status`. */
  async function call(login, method, path, body) {
    const headers = { authorization: `token ${tokens[login]}`, "content-type": "application/json" };
    const reply = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    if (reply.ok) return text ? JSON.parse(text) : undefined;
    throw Object.assign(new Error(`${method} ${path}: ${reply.status} ${text}`), { status: reply.status });
  }

  /** What makes git act as `login`. */
  const gitEnv = (login) => ({
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`${login}:${tokens[login]}`)}`,
    GIT_TERMINAL_PROMPT: "0",
  });

  await call("admin", "POST", "/orgs", { username: "acme" });
  return { url, tokens, call, gitEnv, stop };
}

/** The gate's three accounts, with the least that each can work with. */
export const GATE_SCOPES = {
  "gate-read": "read:repository,read:issue",
  "gate-push": "write:repository",
  "gate-publish": "write:repository,write:issue",
};

/** Gives acme/`name` the settings of docs/forges.md. `writers` may push to any branch but main. */
export async function protectForGate({ call }, name, writers) {
  const admin = (method, path, body) => call("admin", method, `/repos/acme/${name}${path}`, body);
  for (const login of [...writers, ...Object.keys(GATE_SCOPES)]) {
    await admin("PUT", `/collaborators/${login}`, { permission: login === "gate-read" ? "read" : "write" });
  }
  await admin("PATCH", "", { has_pull_requests: true, autodetect_manual_merge: true });
  const only = (logins) => ({
    enable_push: true,
    enable_push_whitelist: true,
    push_whitelist_usernames: logins,
    enable_merge_whitelist: true,
    merge_whitelist_usernames: logins,
    block_admin_merge_override: true,
  });
  await admin("POST", "/branch_protections", { rule_name: "main", priority: 1, ...only(["gate-push"]) });
  await admin("POST", "/branch_protections", { rule_name: "**", priority: 2, ...only(writers) });
}
