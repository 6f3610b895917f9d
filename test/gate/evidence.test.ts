import { describe, expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

const FAILED = { result: "failed", exit_code: 1 };
const unit = (rule) => ({ checks: { unit: { runners: ["ci", "ci2"], ...rule } } });
const conditionOf = async (world, change) =>
  (await world.status(change)).conditions.find(({ name }) => name === "unit");

test("a required check that never reports holds the change, and is named", async () => {
  const world = await createWorld({
    checks: { unit: { runners: ["ci"] }, lint: { runners: ["ci"] } },
    require: ["unit", "lint", "correctness"],
  });
  const change = await world.ready();
  await world.attest(change.base, { check: "lint" });
  expect((await world.held(change, "check_missing")).name).toBe("lint");
});

test("evidence that says passed does not pass when anything in it says otherwise", async () => {
  const world = await createWorld(unit({ reports: ["junit.xml"] }));
  const tests = { total: 3, failed: 0, skipped: 0 };
  for (const [fields, why] of [
    [{ tests, exit_code: 1 }, "exited with code 1"],
    [{ tests: { ...tests, failed: 1 } }, "1 test failed"],
    [{ tests, failed_tests: ["adds"] }, "1 test failed"],
    [{ tests: { ...tests, skipped: 3 } }, "no test ran"],
    [{ tests, problems: ["junit.xml is cut off"] }, "cut off"],
    [{}, "counts no tests"],
  ]) {
    const change = await world.propose();
    await world.attest(change.candidate, fields);
    expect((await world.held(change, "check_failed")).reason).toContain(why);
  }
});

test("evidence counts only for the check's own command", async () => {
  const world = await createWorld(unit({ run: "npm test" }));
  const change = await world.propose();
  await world.review(change);
  await world.attest(change.candidate, { command: "true" });
  expect((await world.held(change, "check_missing")).reason).toContain('it ran "true"');
  await world.attest(change.candidate, { command: "npm test" });
  await world.lands(change);
});

test("one runner's pass does not hide another's failure, even once that runner is gone", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await world.attest(change.candidate, { ...FAILED, as: "ci2" });
  world.enrol("ci2", {}, { revoked: true });
  world.setPolicy(unit({ runners: ["ci"] }));
  await world.held(await world.satisfy(change), "check_failed");
});

test("a change is held while its check runs again, and a pass after a failure shows as flaky", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await world.attest(change.candidate, FAILED);
  await world.review(change);
  await world.retry(change, "unit");
  await world.attest(change.candidate);
  await world.held(change, "check_missing");
  expect(await world.as("ci").claim()).toMatchObject({ commit: change.candidate, attempt: 2 });

  await world.attest(change.candidate, { attempt: 2 });

  await world.lands(change);
  expect(await conditionOf(world, change)).toMatchObject({ status: "passed", flaky: true });
});

test("past the limit, an attempt passes only after an operator's retry", async () => {
  const world = await createWorld({ limits: { retries: 0 } });
  const change = await world.propose();
  await world.attest(change.candidate, FAILED);
  await world.review(change);
  await world.retry(change, "unit");
  await world.attest(change.candidate, { attempt: 2 });
  expect((await world.held(change, "check_failed")).remedy).toContain("only an operator");

  await world.retry(change, "unit", "maya");
  await world.held(change, "check_missing");
  await world.attest(change.candidate, { attempt: (await world.as("ci").claim()).attempt });
  await world.lands(change);
});

test("a failure's status has the failed tests and the end of its log", async () => {
  const world = await createWorld();
  const change = await world.propose();
  const sha256 = await world.as("ci").uploadArtifact(Buffer.from(`${"noise\n".repeat(5000)}expected 2, got 3\n`));
  await world.attest(change.candidate, {
    ...FAILED,
    failed_tests: ["ledger adds"],
    artifacts: [{ name: "log.txt", sha256 }],
  });
  expect(await conditionOf(world, change)).toMatchObject({
    failed_tests: ["ledger adds"],
    log_tail: expect.stringMatching(/noise\nexpected 2, got 3$/),
  });
});

test("an artifact that was altered holds the change until it is uploaded again", async () => {
  const world = await createWorld({}, { settings: { poll_seconds: 0.1 } });
  const change = await world.propose();
  const log = Buffer.from("3 passed\n");
  await world.attest(change.candidate, {
    artifacts: [{ name: "log.txt", sha256: await world.as("ci").uploadArtifact(log) }],
  });
  await world.sql((db) => db("blob_parts").update({ bytes: Buffer.from("9 passed\n") }));
  await world.review(change);
  await world.held(change, "artifact_missing");
  await world.as("ci").uploadArtifact(log);
  await world.lands(change);
});

describe("allow_base_failures", () => {
  const failing = (...failed_tests) => ({
    ...FAILED,
    tests: { total: 9, failed: failed_tests.length, skipped: 0 },
    failed_tests,
  });

  test("has the base tested, excuses what fails there too, and the receipt says so", async () => {
    const world = await createWorld(unit({ allow_base_failures: true }));
    const change = await world.propose();
    await world.review(change);
    await world.attest(change.candidate, failing("old"));
    await world.held(change, "check_failed");
    expect(await world.as("ci").claim()).toMatchObject({ commit: change.base });

    await world.attest(change.base, failing("old", "older"));

    await world.lands(change);
    const { jws } = (await world.journal()).find(({ kind }) => kind === "receipt");
    expect(JSON.parse(Buffer.from(jws.split(".")[1], "base64url")).changes).toMatchObject([{ excused: ["unit"] }]);
  });

  test("excuses no new failure, no unnamed one, no other problem and no sensitive change", async () => {
    const world = await createWorld(unit({ allow_base_failures: true }));
    await world.attest(world.tip(), failing("old"));
    for (const [fields, files] of [
      [failing("old", "new")],
      [failing()],
      [{ ...failing("old"), tests: { total: 9, failed: 2, skipped: 0 } }],
      [{ ...failing("old"), problems: ["lint.sarif has 1 error"] }],
      [failing("old"), { "src/auth/session.ts": "x\n" }],
    ]) {
      const change = await world.propose(files);
      await world.attest(change.candidate, fields);
      expect(await conditionOf(world, change)).toMatchObject({ code: "check_failed" });
    }
  });
});
