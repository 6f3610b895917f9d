import { expect, test } from "vitest";
import { createGitHubWorld } from "../support/github.ts";
import { eventually } from "../support/processes.ts";
import { enrolRelay, RELAYING, relayed, sendWebhook } from "../support/pull-requests.ts";
import { MAIN, numbered } from "../support/repo.ts";

const edit = (text) => ({ "src/ledger.ts": numbered(30, { 10: text }) });

async function setUp(policy = {}, poll_seconds = 1) {
  const world = await createGitHubWorld({ ...RELAYING, ...policy }, { settings: { poll_seconds }, start: false });
  enrolRelay(world);
  await world.start();
  const { github } = world;
  const readings = () => github.callsTo("pulls/list").filter(({ params }) => params.page === 1).length;
  /** Waits until a reading that began after this call has been acted on. */
  const polled = (after = readings()) => eventually(() => readings() >= after + 2);
  const entries = async (...kinds) => (await world.journal()).filter(({ kind }) => kinds.includes(kind));
  const openFor = (login, branch, options) => ({
    head: github.push(login, branch, edit(branch), options),
    pull: github.open(login, branch, options),
  });
  return { world, github, polled, entries, openFor };
}

test("polling alone makes a revision of each head, withdraws on closing, and starts anew on reopening", async () => {
  const { world, github, openFor, polled, entries } = await setUp();
  const { head, pull } = openFor("Noor", "refunds");
  await relayed(world, "pr-1", head);

  const next = github.push("noor", "refunds", edit("again"), { parents: [head] });
  const change = await relayed(world, "pr-1", next);
  expect(await world.status(change)).toMatchObject({ revision: 2, builder: "noor", title: "Title of refunds" });

  pull.state = "closed";
  await eventually(async () => (await world.status(change)).state === "withdrawn");
  pull.state = "open";
  const again = await relayed(world, "pr-1-2", next);

  await world.withdraw(again, "maya");
  await polled();
  expect(await entries("proposal", "denial")).toHaveLength(3);
  expect(github.callsTo("pulls/list").at(-1).status).toBe(304);
});

test("only a signed webhook prompts a reading, and what it says is not believed", async () => {
  const { world, github, openFor } = await setUp({}, 3600);
  await eventually(() => github.callsTo("pulls/list").length === 1);
  const { head } = openFor("noor", "refunds");

  for (const wrong of [{ secret: "guess" }, { secret: "" }, { repository: "other" }]) {
    expect(await (await sendWebhook(world, wrong)).json()).toMatchObject({ status: 401, code: "bad_signature" });
  }
  const body = JSON.stringify({ action: "opened", pull_request: { number: 1, user: { login: "ada" } } });
  expect((await sendWebhook(world, { body })).status).toBe(204);

  expect((await relayed(world, "pr-1", head)).by).toBe("noor");
  expect(github.callsTo("pulls/list")).toHaveLength(2);
});

test("a refusal is shown once and journaled once, across restarts, until the policy changes", async () => {
  const { world, github, openFor, polled, entries } = await setUp({
    builders: { noor: { pull_requests: true, paths: ["docs/"] } },
  });
  const { head } = openFor("noor", "refunds");
  await eventually(() => github.comments.length > 0);
  await world.stop("api");
  await world.start({ promoter: false });
  await polled();

  expect(github.comments).toMatchObject([{ number: 1, body: expect.stringContaining("out_of_scope") }]);
  expect(await entries("denial")).toHaveLength(1);
  expect(github.callsTo("repos/list-activities")).toHaveLength(1);

  world.setPolicy({ ...RELAYING, forge: world.forge });
  await relayed(world, "pr-1", head);
});

test("a stranger is told once however often they push or reopen, and never reaches the journal", async () => {
  const { github, openFor, polled, entries } = await setUp();
  const { pull } = openFor("mallory", "gift", { owner: "mallory" });
  await eventually(() => github.comments.length > 0);
  github.push("mallory", "gift", edit("more"), { owner: "mallory" });
  pull.state = "closed";
  await polled();
  pull.state = "open";
  await polled();
  await polled();

  expect(github.comments).toMatchObject([
    { body: expect.stringContaining("does not take pull requests from mallory") },
  ]);
  expect(await entries("proposal", "denial")).toEqual([]);
});

test("a head is its author's only if they pushed it, here or in a fork", async () => {
  const { world, github, openFor, entries } = await setUp();
  github.publicForks.push("noor");
  github.push("ada", "borrowed", edit("by another"));
  github.open("noor", "borrowed");
  openFor("noor", "hidden", { owner: "a-private-fork" });
  const { head } = openFor("noor", "forked", { owner: "noor" });

  await relayed(world, "pr-3", head);
  await eventually(() => github.comments.length > 0);
  expect(github.comments[0]).toMatchObject({ number: 1, body: expect.stringContaining("was pushed by ada") });
  expect(await entries("proposal")).toHaveLength(1);
});

test("the author cannot approve their own pull request", async () => {
  const { world, github } = await setUp();
  const head = github.push("noor", "login", { "src/auth/session.ts": "open\n" });
  github.open("noor", "login");

  await expect(world.approve(await relayed(world, "pr-1", head), { as: "noor" })).rejects.toMatchObject({
    code: "self_review",
  });
});

test("drafts, other bases and agents' lanes are left alone, on whichever page", async () => {
  const { world, github, openFor, polled, entries } = await setUp();
  const { head, pull } = openFor("noor", "refunds", { draft: true });
  openFor("ada", "agents/ada/work");
  github.open("noor", "refunds").base = { ...pull.base, ref: "release" };
  for (let number = 100; number < 220; number++) github.pulls.push({ ...pull, number });
  await polled();
  expect([await entries("proposal", "denial"), github.comments]).toEqual([[], []]);

  pull.draft = false;
  const change = await relayed(world, "pr-1", head);
  pull.draft = true;
  await eventually(async () => (await world.status(change)).state === "withdrawn");
});

test("the relay steps back when a builder proposes its pull request's branch itself", async () => {
  const { world, github, openFor, polled, entries } = await setUp({
    builders: { ada: { refs: "refs/heads/agents/ada/", pull_requests: true } },
  });
  const { head } = openFor("ada", "agents/ada/work");
  const viaRelay = await relayed(world, "pr-1", head);

  const own = {
    id: "work",
    by: "ada",
    ref: "refs/heads/agents/ada/work",
    candidate: head,
    subject: { ...viaRelay.subject, request_id: "work" },
  };
  await world.submit(own);
  await eventually(async () => (await world.status(viaRelay)).state === "withdrawn");
  await polled();

  expect(await entries("proposal")).toHaveLength(2);
  await eventually(() => github.checkRuns.some(({ output }) => output.summary.includes("Request `work`")));
  expect(github.checkRuns.filter(({ conclusion }) => conclusion)).toEqual([]);
});

test("a pull request built on another gets a new base when that one lands", async () => {
  const { world, github, openFor } = await setUp();
  const lower = openFor("noor", "lower").head;
  const upper = openFor("noor", "upper", { parents: [lower] }).head;
  await relayed(world, "pr-2", upper);

  await world.lands(await world.satisfy(await relayed(world, "pr-1", lower)));
  await eventually(async () => (await relayed(world, "pr-2", upper)).subject.base_commit === lower);
  await world.lands(await world.satisfy(await relayed(world, "pr-2", upper)));
  expect([world.remote.tip(MAIN), github.pull(2).merged]).toEqual([upper, true]);
});

test("a disabled relay proposes nothing and adds nothing to the journal", async () => {
  const { world, openFor, polled, entries } = await setUp();
  await world.control("disable", { identity: "relay" });
  const { head } = openFor("noor", "refunds");
  await polled();
  expect(await entries("proposal", "denial")).toEqual([]);

  await world.control("enable", { identity: "relay" });
  await relayed(world, "pr-1", head);
});
