// The life of one change on a real Gitea: by Gitea's own pull request flow, and through the gate. Each needs two
// approvals and a check, given at once, and the three flows take turns. `gitea` must be on PATH.
//
//   npm run build && node bench/gitea.mjs [changes]
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { generateKey } from "../dist/index.js";
import { GATE_SCOPES, protectForGate, startGitea } from "../test/support/gitea-process.mjs";
import { Bench, REPOSITORY } from "./support/gate.mjs";
import { median, report, time } from "./support/measure.mjs";

const changes = Number(process.argv[2] ?? 9);
if (!Number.isInteger(changes) || changes < 1) {
  console.error("usage: node bench/gitea.mjs [changes], a whole number above zero");
  process.exit(2);
}

const PEOPLE = ["builder", "first", "second", "ci"];
const SECRET = "benchmark";
/** Lets Gitea's queues and the publisher finish with one change before the next is timed. */
const SETTLE_MS = 3000;

const gitea = await startGitea({
  ...GATE_SCOPES,
  ...Object.fromEntries(PEOPLE.map((login) => [login, "write:repository,write:issue"])),
});
const bench = await Bench.create();
const urlOf = (name) => `${gitea.url}/acme/${name}.git`;
const call = (name, login, method, path, body) => gitea.call(login, method, `/repos/acme/${name}${path}`, body);
const push = (name, login, refspec) =>
  promisify(execFile)("git", ["--git-dir", bench.local, "push", "--quiet", urlOf(name), refspec], {
    env: { PATH: process.env.PATH, ...gitea.gitEnv(login) },
  });

async function until(probe) {
  for (const end = Date.now() + 60_000; Date.now() < end; await sleep(25)) if (await probe()) return;
  throw new Error(`never held: ${probe}`);
}

for (const name of ["own", "gated"]) {
  await gitea.call("admin", "POST", "/orgs/acme/repos", { name, private: true, default_branch: "main" });
  await push(name, "admin", "main");
  await until(async () => !(await call(name, "admin", "GET", "")).empty);
}
for (const login of PEOPLE) await call("own", "admin", "PUT", `/collaborators/${login}`, { permission: "write" });
await call("own", "admin", "PATCH", "", { has_pull_requests: true, allow_fast_forward_only_merge: true });
await call("own", "admin", "POST", "/branch_protections", {
  rule_name: "main",
  required_approvals: 2,
  enable_status_check: true,
  status_check_contexts: ["unit"],
});
await protectForGate(gitea, "gated", PEOPLE);

/** The gate reaches Gitea's API through this, to be counted. */
let apiCalls = 0;
const counter = createServer((asked, answer) => {
  apiCalls++;
  const inner = request(gitea.url + asked.url, { method: asked.method, headers: asked.headers });
  inner.on("response", (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers)));
  asked.pipe(inner.on("error", () => answer.destroy()));
});
await once(counter.listen(0, "127.0.0.1").unref(), "listening");

const { d, ...relay } = generateKey();
bench.write("gate.yaml", { id: "bench", poll_seconds: 3600 });
bench.write("secrets/api/relay.jwk", { ...relay, d });
bench.write("keys/relay.yaml", { kind: "service", roles: ["relay"], keys: [{ jwk: relay }] });
bench.write("keys/author.yaml", { kind: "human", roles: ["builder"], logins: ["builder"] });
mkdirSync(join(bench.home, "secrets/api/publish"));
for (const [folder, login] of Object.entries({
  api: "gate-read",
  promoter: "gate-push",
  "api/publish": "gate-publish",
})) {
  writeFileSync(join(bench.home, "secrets", folder, `${REPOSITORY}.token`), gitea.tokens[login]);
}
writeFileSync(join(bench.home, `secrets/api/${REPOSITORY}.webhook-secret`), SECRET);
bench.setPolicy(REPOSITORY, {
  remote: urlOf("gated"),
  builders: { builder: { refs: "refs/heads/work/" }, author: { pull_requests: true } },
  forge: { kind: "gitea", api: `http://127.0.0.1:${counter.address().port}/api/v1`, relay: "relay" },
});
await bench.serve();
await call("gated", "admin", "POST", "/hooks", {
  type: "gitea",
  active: true,
  events: ["pull_request_only", "pull_request_sync"],
  config: { url: `${bench.url}/v1/repositories/${REPOSITORY}/webhook`, content_type: "json", secret: SECRET },
});

async function openPull(name, { request_id, candidate_commit }) {
  await push(name, "builder", `${candidate_commit}:refs/heads/${request_id}`);
  return (await call(name, "builder", "POST", "/pulls", { head: request_id, base: "main", title: request_id })).number;
}

let ownTip = bench.tip;

async function byGitea(change) {
  const [number, commit_id] = [await openPull("own", change), change.candidate_commit];
  await call("own", "ci", "POST", `/statuses/${commit_id}`, { state: "success", context: "unit" });
  for (const login of ["first", "second"])
    await call("own", login, "POST", `/pulls/${number}/reviews`, { event: "APPROVED", commit_id });
  // Gitea refuses to merge until its own search for conflicts has ended.
  const isMerged = () =>
    call("own", "builder", "POST", `/pulls/${number}/merge`, { Do: "fast-forward-only" }).then(
      () => true,
      (error) => (error.status === 405 ? false : Promise.reject(error)),
    );
  await until(isMerged);
  ownTip = commit_id;
}

async function byRelay(change) {
  const relayed = { ...change, request_id: `pr-${await openPull("gated", change)}` };
  await until(() => bench.as.person.status(relayed).catch(() => false));
  await bench.attest(relayed.candidate_commit);
  for (const reviewer of ["first", "second"]) await bench.as[reviewer].post("verdict", bench.approving(relayed));
  await bench.landed(relayed);
}

async function byProposal(change) {
  await push("gated", "builder", `work/${change.request_id}`);
  await bench.makeReady(change);
  await bench.landed(change);
}

const samples = new Map([byGitea, byRelay, byProposal].map((flow) => [flow, []]));
// The first round warms up, and is left out.
for (let round = 0; round <= changes; round++) {
  for (const [flow, taken] of samples) {
    const base = flow === byGitea ? ownTip : bench.tip;
    const [change] = await bench.commit([{ [`changes/${flow.name}-${round}.txt`]: "new\n" }], {
      base,
      repo: bench.local,
    });
    apiCalls = 0;
    const ms = await time(() => flow(change));
    await sleep(SETTLE_MS);
    if (round > 0) taken.push({ ms, apiCalls });
  }
}

const msOf = (flow) => median(samples.get(flow).map(({ ms }) => ms));
console.log(
  `From the push of a branch until main has moved: medians of ${changes}, at a load of ${loadavg()[0].toFixed(1)}`,
);
for (const [what, flow] of [
  ["A pull request, relayed", byRelay],
  ["An agent's proposal", byProposal],
]) {
  report(what, msOf(flow), { baseline: msOf(byGitea), of: "Gitea's own flow" });
  report("  its API calls, at most", Math.max(...samples.get(flow).map(({ apiCalls }) => apiCalls)), {
    unit: "calls",
    baseline: 10,
    of: "the budget",
    most: 1,
  });
}
await bench.stop();
await gitea.stop();
