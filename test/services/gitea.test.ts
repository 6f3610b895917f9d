import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connectForge } from "../../src/forge/connect.ts";
import { closing, comment, issue, review } from "../../src/forge/posts.ts";
import { newSign, show } from "../../src/forge/signs.ts";
import { Home } from "../../src/home/home.ts";
import { createGiteaWorld, GATE_SCOPES, startGitea } from "../support/gitea.ts";
import { eventually } from "../support/processes.ts";
import { passQueue, relayed } from "../support/pull-requests.ts";
import { MAIN, numbered } from "../support/repo.ts";
import { finding, REPOSITORY } from "../support/world.ts";

const PERSON = "write:repository,write:issue,read:notification";
/** So that only webhooks can explain what the gate notices. */
const NO_POLLING = { settings: { poll_seconds: 3600 } };

const running = {};
beforeAll(async () => {
  running.gitea = await startGitea({ ...GATE_SCOPES, noor: PERSON, ada: PERSON, rita: PERSON });
}, 240_000);
afterAll(() => running.gitea?.stop());

async function pushBranch(world, login, branch, edit, parent = world.tip()) {
  const ref = `refs/heads/${branch}`;
  const head = world.remote.commit(ref, [parent], { "src/ledger.ts": numbered(30, { 10: edit }) });
  await world.gitea.push(login, head, ref);
  return head;
}

const statusOn = async (world, commit, state) =>
  eventually(async () =>
    (await world.gitea.get(`/commits/${commit}/status`)).statuses?.find(({ status }) => status === state),
  );

const isMerged = (world, { number }) => eventually(async () => (await world.gitea.get(`/pulls/${number}`)).merged);

test("a person's pull request and an agent's proposal both land and show as merged, and nobody else moves main", async () => {
  const world = await createGiteaWorld(running.gitea, {}, NO_POLLING);
  const head = await pushBranch(world, "noor", "refunds", "by a person");
  const pull = await world.gitea.open("noor", "refunds");
  const change = await relayed(world, `pr-${pull.number}`, head);
  expect(change.by).toBe("noor");
  expect((await statusOn(world, head, "pending")).description).toBe("Waiting for unit, correctness.");

  for (const login of ["noor", "ada", "rita", "gate-read", "gate-publish"]) {
    await expect(world.gitea.push(login, head, MAIN)).rejects.toThrow(/protected branch|403/);
    await expect(world.gitea.call(login, "POST", `/pulls/${pull.number}/merge`, { Do: "merge" })).rejects.toThrow(
      /: 40[35] /,
    );
  }
  await expect(world.gitea.push("gate-publish", head, "refs/heads/other")).rejects.toThrow("protected branch");
  await world.gitea.call("rita", "POST", `/pulls/${pull.number}/reviews`, { event: "APPROVED", body: "/approve" });
  expect(await world.blockers(change)).toEqual(["check_missing", "review_missing"]);

  await world.satisfy(change);
  expect(await world.gitea.lands(change)).toBe(head);
  await isMerged(world, pull);
  expect((await statusOn(world, head, "success")).description).toMatch(/^Landed as \w+. Passed: unit, correctness.$/);

  const own = world.push();
  await world.gitea.push("ada", own.candidate, own.ref);
  const agentsPull = await world.gitea.open("ada", own.ref.replace("refs/heads/", ""));
  await world.submit(own);
  await statusOn(world, own.candidate, "pending");
  await world.satisfy(own);
  expect(await world.gitea.lands(own)).toBe(own.candidate);
  await isMerged(world, agentsPull);

  const journal = await world.journal();
  expect(
    journal.filter(({ kind }) => ["proposal", "denial", "control"].includes(kind)).map(({ signer }) => signer),
  ).toEqual(["relay", "ada"]);
  expect(await world.gitea.get(`/issues/${agentsPull.number}/comments`)).toEqual([]);
});

test("findings appear inline and mention nobody, and a squashed pull request is closed with its commit", async () => {
  const policy = { landing: "queue", queue: { style: "squash" }, forge: { file_preexisting: true } };
  const world = await createGiteaWorld(running.gitea, policy);
  const bystander = await world.gitea.call("noor", "POST", "/issues", { title: "Stay open" });
  const first = await pushBranch(world, "noor", "refunds", "wrong");
  const { number } = await world.gitea.open("noor", "refunds");
  const claim = "@rita closes #1\n```\n@rita fixes #1 <img src=x> [a](https://example.invalid)";
  const old = finding({ severity: "low", path: "README.md", preexisting: true, claim });
  await world.object(await relayed(world, `pr-${number}`, first), {
    findings: [finding({ lines: "2-12", claim, suggestion: claim }), old],
  });

  const reviews = () => world.gitea.get(`/pulls/${number}/reviews`);
  const [posted] = await eventually(async () => (await reviews()).length > 0 && reviews());
  expect(posted).toMatchObject({ state: "COMMENT", commit_id: first, body: expect.stringContaining("README.md") });
  const inline = await world.gitea.get(`/pulls/${number}/reviews/${posted.id}/comments`);
  expect(inline).toMatchObject([{ path: "src/ledger.ts", position: 10 }]);
  const filed = await eventually(async () =>
    (await world.gitea.get("/issues?type=issues")).find(({ user }) => user.login === "gate-publish"),
  );
  for (const text of [posted.body, inline[0].body, filed.body]) {
    const { url, tokens } = running.gitea;
    const body = JSON.stringify({ text, mode: "comment" });
    const headers = { authorization: `token ${tokens.admin}`, "content-type": "application/json" };
    const html = await (await fetch(`${url}/api/v1/markdown`, { method: "POST", headers, body })).text();
    expect(html).toContain("@rita closes #1");
    expect(html).not.toMatch(/<img|href="[^"]*(rita|example|issues)/);
  }

  const second = await pushBranch(world, "noor", "refunds", "right", first);
  const change = await relayed(world, `pr-${number}`, second);
  // A change whose base is still the tip is fast-forwarded, not squashed.
  const ahead = world.push({ "ahead.txt": "ahead\n" });
  await world.gitea.push("ada", ahead.candidate, ahead.ref);
  await world.submit(ahead);
  await world.gitea.lands(await world.satisfy(ahead));
  await world.satisfy(change);
  const commit = await passQueue(world);
  expect(await world.gitea.lands(change)).toBe(commit);

  await eventually(async () => (await world.gitea.get(`/pulls/${number}`)).state === "closed");
  expect(await world.gitea.get(`/issues/${number}/comments`)).toMatchObject([
    { body: expect.stringContaining(commit) },
  ]);
  expect((await reviews()).map(({ commit_id }) => commit_id)).toEqual([first, second]);
  expect(await world.gitea.get(`/issues/${bystander.number}/timeline`)).toBeNull();
  expect(await world.gitea.get("/issues?mentioned_by=rita&state=all")).toEqual([]);
});

test("a head that someone else pushed is refused, and a closed pull request is withdrawn", async () => {
  const world = await createGiteaWorld(running.gitea, {}, NO_POLLING);
  const first = await pushBranch(world, "noor", "refunds", "by the author");
  const { number } = await world.gitea.open("noor", "refunds");
  const change = await relayed(world, `pr-${number}`, first);
  // More events than fit a page.
  for (let i = 0; i < 55; i++) await world.gitea.call("noor", "POST", `/issues/${number}/comments`, { body: `${i}` });

  const foreign = await pushBranch(world, "rita", "refunds", "by the reviewer", first);
  const refusal = await eventually(async () =>
    (await world.gitea.get(`/issues/${number}/comments`)).find(({ user }) => user.login === "gate-publish"),
  );
  expect(refusal.body).toContain("was pushed by rita");
  expect((await world.status(change)).candidate_commit).toBe(first);

  const between = world.remote.commit("refs/heads/refunds", [foreign], { "notes.txt": "read\n" });
  await relayed(world, change.id, await pushBranch(world, "noor", "refunds", "taken up", between));
  await world.gitea.call("noor", "PATCH", `/pulls/${number}`, { state: "closed" });
  await eventually(async () => (await world.status(change)).state === "withdrawn");
});

test("whatever was posted is found again, and a review that was cut short is cleared away", async () => {
  const world = await createGiteaWorld(running.gitea, { forge: { relay: undefined } });
  const head = await pushBranch(world, "noor", "refunds", "changed");
  const { number } = await world.gitea.open("noor", "refunds");
  const policy = new Home(world.home).current().policies.get(REPOSITORY);
  const forge = await connectForge({ home: world.home, repository: REPOSITORY, policy, purpose: "publish" });
  const inline = [{ path: "src/ledger.ts", line: 10, body: "Here." }];
  const draft = {
    event: "PENDING",
    body: "Cut short.",
    comments: [{ path: "src/ledger.ts", new_position: 10, body: "Here." }],
  };
  await world.gitea.call("gate-publish", "POST", `/pulls/${number}/reviews`, draft);

  const since = new Date(Date.now() - 60_000).toISOString();
  const posts = [
    review(forge, number, head, { body: "Text.", inline }),
    comment(forge, number, "Text."),
    issue(forge, "Title", "Text."),
    closing(forge, number),
  ];
  for (const post of posts) {
    const mark = randomUUID();
    expect(await post.exists(mark, since)).toBe(false);
    await post.send(mark);
    expect(await post.exists(mark, since)).toBe(true);
  }
  for (let i = 0; i < 2; i++) await show(forge, newSign(head), { state: "waiting", headline: "Waiting." }, true);

  expect(await world.gitea.get(`/pulls/${number}/reviews`)).toMatchObject([{ state: "COMMENT", comments_count: 1 }]);
  expect(await world.gitea.get(`/statuses/${head}`)).toHaveLength(1);
});
