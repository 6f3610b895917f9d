import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { Issuer } from "../support/issuer.ts";
import { eventually } from "../support/processes.ts";
import { MAIN, numbered, Repo } from "../support/repo.ts";
import { createWorld, finding, REPOSITORY, refused } from "../support/world.ts";
import { bypass, drain, Export, land, last } from "./support.ts";

const WATCHFUL = { settings: { poll_seconds: 0.05 } };

test("the command verifies with no gate and no git, under the policy and keys of the time", async () => {
  const world = await createWorld();
  const change = await land(world);
  world.enrol("rita", {}, { revoked: true });
  world.setPolicy({ require: ["unit", "correctness", "maintainers"] });
  await world.held(await world.propose(), "approval_missing");
  writeFileSync(join(world.dir, "trust.json"), `\ufeff${JSON.stringify(await world.as("maya").gate())}\r\n`);
  expect(await world.gate(["audit", "export", "--out", "out"], { as: "maya" })).toMatchObject({ code: 0 });
  await world.stop();
  const verify = (...args) =>
    world.gate(["audit", "verify", "out", "--trust", "trust.json", ...args], { env: args.length ? {} : { PATH: "" } });

  expect(await verify()).toMatchObject({ code: 0, stdout: expect.stringContaining("1 promotion of 1 change") });
  const hotfix = world.remote.commit(MAIN, [change.candidate], { "hotfix.txt": "x\n" });
  expect(await verify("--repo", "remote.git")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`bypass  ${hotfix}`),
  });
  expect(await verify("--repo", "nowhere")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not a git repository"),
  });
  expect(await verify("--since", "1d", "--until", "2d")).toMatchObject({ code: 2 });
  expect(await verify("--since", "01/02/2027")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ambiguous"),
  });
});

test.each(["merge", "squash"])("queue landings by %s verify, text merges and all", async (style) => {
  const world = await createWorld({ landing: "queue", queue: { style } });
  const changes = [];
  for (const line of [2, 15, 28])
    changes.push(await world.propose({ "src/ledger.ts": numbered(30, { [line]: "edited" }) }));
  await world.lands(await world.satisfy(changes[0]));
  await world.control("freeze");
  for (const change of changes.slice(1)) await world.satisfy(change);
  await world.control("unfreeze");
  await drain(world, changes);
  const exported = await Export.of(world);
  await world.stop();

  const gated = Number(world.remote.git(["rev-list", "--count", `${changes[0].base}..${MAIN}`]));
  const account = { gated, override: 0, bypass: [], attested_only: 0 };
  expect(await exported.verifyWith()).toMatchObject({ verified: true, targets: [{ changes: 3, account }] });
  const clone = new Repo(join(world.dir, "target-only.git"));
  clone.git(["fetch", "--quiet", world.remote.dir, `${MAIN}:${MAIN}`]);
  expect((await exported.verifyWith(clone.dir)).targets[0].account).toMatchObject({
    gated,
    attested_only: style === "squash" ? 2 : 0,
  });

  const landed = (entries) => last(entries, "intent").payload.changes.at(-1);
  const untested = (entries) => entries.filter(({ payload }) => payload?.commit !== world.tip());
  expect(await exported.faultAfter(untested)).toContain("had not passed unit");
  expect(await exported.faultAfter((entries) => void landed(entries).merged[0].splice(1, 1, "1".repeat(40)))).toContain(
    "do not follow",
  );
  const understated = (entries) => void Object.assign(landed(entries).measures[0], { added: 0 });
  expect(await exported.faultAfter(understated, "verifyWith")).toContain("line counts");
});

test("tasks, waivers, retries, code owners and old findings verify", async () => {
  const world = await createWorld(
    { approvals: { maintainers: { approvers: ["maya"], codeowners: true } }, limits: { retries: 0 } },
    { start: false },
  );
  world.enrol("noor", { logins: ["noor"] });
  world.remote.commit(MAIN, [world.tip()], { CODEOWNERS: "/src/auth/ @noor\n" });
  await world.start();
  const task = {
    task_id: "t",
    builder: "ada",
    target_ref: MAIN,
    goal: "Tidy",
    paths: ["/src/"],
    exp: nowInSeconds() + 600,
  };
  await world.post("maya", "task", { repository: REPOSITORY, ...task });
  const change = world.push({ "src/auth/session.ts": numbered(10, { 2: "edited" }) });
  await world.submit(change, { task_id: "t" });
  await world.attest(change.candidate, { result: "failed" });
  await world.retry(change, "unit", "maya");
  await world.attest(change.candidate, { attempt: 2 });
  const path = "src/auth/session.ts";
  await world.review(change, { findings: [finding({ path, lines: "9", preexisting: true })] });
  await world.waive(change, await world.object(change, { as: "remy", findings: [finding({ path })] }));
  await world.approve(change, { as: "noor" });
  await world.lands(change);
  const exported = await Export.of(world);

  expect(await exported.verifyWith()).toMatchObject({ verified: true, notices: [], targets: [{ promotions: 1 }] });
  const attesting = (edit) => (entries) => void edit(last(entries, "intent").payload.changes[0]);
  expect(
    await exported.faultAfter(
      attesting((c) => c.owners[0].owners.push("@x")),
      "verifyWith",
    ),
  ).toContain("code owners");
  expect(
    await exported.faultAfter(
      attesting((c) => c.changed_lines[0][1].pop()),
      "verifyWith",
    ),
  ).toContain("changed lines");
  expect(await exported.faultAfter((entries) => entries.filter(({ kind }) => kind !== "waiver"))).toContain(
    "changes_requested",
  );
  expect(await exported.faultAfter((entries) => entries.filter(({ kind }) => kind !== "task"))).toContain(
    "task_invalid",
  );
});

test("overrides and excused failures verify, and are reported", async () => {
  const world = await createWorld({
    override: { signers: ["maya"], count: 1 },
    checks: { unit: { runners: ["ci"], allow_base_failures: true } },
  });
  const urgent = await world.propose();
  await world.post("maya", "override", { ...urgent.subject, reason: "The shop is down." });
  await world.lands(urgent);
  const change = await world.propose();
  for (const commit of [change.base, change.candidate])
    await world.attest(commit, { result: "failed", failed_tests: ["adds"] });
  await world.review(change);
  await world.lands(change);
  const exported = await Export.of(world);

  expect(await exported.verifyWith()).toMatchObject({
    verified: true,
    targets: [{ account: { gated: 1, override: 1 } }],
    notices: [
      { kind: "override", detail: expect.stringContaining("maya: The shop is down.") },
      { kind: "excused", detail: expect.stringContaining("while failing unit") },
    ],
  });
  const hushed = (entries) => {
    entries.find(({ kind }) => kind === "intent").payload.changes[0].conditions = [];
  };
  expect(await exported.faultAfter(hushed)).toContain("misreports an override");
});

test("a push whose reply was lost verifies, before its late receipt and after it", async () => {
  const world = await createWorld();
  // The ref has moved by the time this runs, and the push then ends with no report.
  writeFileSync(
    join(world.remote.dir, "hooks", "reference-transaction"),
    '#!/bin/sh\n[ "$1" = committed ] && grep -q refs/heads/main && kill -9 $PPID\nexit 0\n',
    { mode: 0o755 },
  );
  await land(world);
  const exported = await Export.of(world);
  expect(exported.lines().join()).toContain("The push got no answer");
  expect(await exported.verifyWith()).toMatchObject({ verified: true, targets: [{ promotions: 1 }] });

  await exported.forge((entries) => entries.slice(0, entries.indexOf(last(entries, "receipt"))));
  expect(await exported.verifyWith()).toMatchObject({
    verified: true,
    targets: [{ promotions: 0, account: { gated: 1 } }],
  });
});

test("a CI job's evidence counts only under an issuer's key that the intent names", async () => {
  const [world, issuer] = [await createWorld(), await new Issuer().start()];
  issuer.enrol(world);
  const change = await world.propose();
  await issuer
    .client(world)
    .post("evidence", { repository: REPOSITORY, commit: change.candidate, check: "unit", result: "passed" });
  await world.review(change);
  await world.lands(change);
  const exported = await Export.of(world);

  expect((await exported.verify()).verified).toBe(true);
  expect(await exported.faultAfter((entries) => void last(entries, "intent").payload.issuer_keys.pop())).toContain(
    "check_missing",
  );
});

test("a bypass is always reported, fails against the repository, and can be left behind by a period", async () => {
  const world = await createWorld({}, WATCHFUL);
  await land(world);
  const hidden = world.remote.commit("refs/heads/side", [world.tip()], { "hidden.txt": "x\n" });
  const hotfix = await bypass(world, hidden);
  const since = nowInSeconds() + 1;
  await eventually(() => nowInSeconds() >= since);
  await land(world);
  const exported = await Export.of(world);

  expect(await exported.verify()).toMatchObject({ verified: true, notices: [{ kind: "bypass" }] });
  expect(await exported.verifyWith()).toMatchObject({
    verified: false,
    targets: [{ account: { gated: 2, bypass: [hidden, hotfix] } }],
  });
  expect(await exported.verifyWith(undefined, { since })).toMatchObject({
    verified: true,
    skipped: 1,
    targets: [{ account: { gated: 1 } }],
  });
  expect(await exported.verifyWith(undefined, { until: since })).toMatchObject({ verified: false, skipped: 1 });
});

test("a rewind fails, recorded or not, and so does a repository that is not the gate's", async () => {
  const world = await createWorld({}, WATCHFUL);
  const change = await land(world);
  const before = await Export.of(world, "before");
  world.remote.git(["update-ref", MAIN, change.base]);
  await eventually(async () => (await world.as("maya").me()).repositories[0].tip === change.base);

  expect((await refused(before.verifyWith(), "not_verified")).message).toContain(`does not hold ${change.candidate}`);
  expect(await (await Export.of(world)).verifyWith()).toMatchObject({ verified: false, notices: [{ kind: "rewind" }] });
  const other = new Repo(join(world.dir, "other.git"));
  other.commit(MAIN, [], { a: "a\n" });
  expect((await refused(before.verifyWith(other.dir), "not_verified")).message).toContain("none of the export's");
});
