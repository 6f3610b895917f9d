import { setMaxListeners } from "node:events";
import { truncateSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { cappedWorld, MiB, SMALL_HEAP } from "../limits/capped.ts";
import { finding, REPOSITORY, refused } from "../support/world.ts";

/** Starts a call whose body `send` writes, and need not end. Returns the refusal, as soon as it comes. */
function refusalOf(world, { path = "/v1/verdicts", method = "POST", headers }, send) {
  const call = request(world.url + path, { method, headers, agent: false });
  call.setHeader("connection", "keep-alive");
  onTestFinished(() => void call.destroy());
  send(call);
  return new Promise((resolve) => {
    call.on("response", (reply) => resolve(json(reply).finally(() => call.destroy()))).on("error", resolve);
  });
}

/** Far more than any limit, and never an end. */
const flood = (call) => Readable.from(Array(1024).fill(Buffer.alloc(MiB))).pipe(call, { end: false });

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("a record or an artifact past its limit is refused without being heard out", async () => {
  const world = await cappedWorld();
  const authorization = `Bearer ${await world.as("ci").token()}`;
  const artifact = { method: "PUT", path: `/v1/artifacts/${"0".repeat(64)}`, headers: { authorization } };
  const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(MiB))));

  const refusals = [
    await refusalOf(world, { headers: { "content-length": 10_000 * MiB } }, (call) => call.flushHeaders()),
    await refusalOf(world, {}, flood),
    await refusalOf(world, { headers: { "content-encoding": "gzip" } }, (call) => call.end(bomb)),
    await refusalOf(world, artifact, flood),
  ];

  expect(refusals.map(({ code, detail }) => `${code}: ${detail}`)).toEqual(
    [2, 2, 2, 128].map((limit) => `too_large: The body is over the limit of ${limit} MiB.`),
  );
  await world.propose();
});

test("large bodies that are left half sent share a fixed memory, and ordinary records pass them", async () => {
  const world = await cappedWorld();
  const almostAll = Buffer.alloc(LIMITS.recordBytes - 1);
  const parked = times(100, () => refusalOf(world, {}, (call) => call.write(almostAll)));
  expect(await Promise.race(parked)).toMatchObject({ code: "rate_limited" });
  await world.ready();
});

test("a body that stalls is given up on", async () => {
  const world = await cappedWorld({ lowered: { bodySeconds: 0.2 } });
  expect((await refusalOf(world, {}, (call) => call.write("e"))).detail).toContain("did not arrive in");
});

test("records that are made to be costly to fault, by a caller with no key, get a short refusal", async () => {
  const world = await cappedWorld();
  const { subject, ref } = world.push();
  const claims = { aud: "a", iat: 1, jti: "a", ...subject };
  const verdict = { ...claims, review: "a", verdict: "approved" };
  const runs = times(100, () => ({ instructions: times(1000, () => ({})) }));
  const wide = Object.fromEntries(times(100_000, (i) => [`k${i}`, 0]));
  const costly = [
    ["verdict", JSON.stringify({ ...verdict, findings: times(500_000, () => ({})) })],
    ["verdict", JSON.stringify({ ...verdict, findings: [], ...wide })],
    ["verdict", "[".repeat(750_000) + "]".repeat(750_000)],
    ["proposal", JSON.stringify({ ...claims, source_ref: ref, title: "a", provenance: { runs } })],
    ["task", JSON.stringify({ paths: times(1000, () => `a${" ".repeat(998)}a`) })],
  ];
  for (const [kind, payload] of costly) {
    const parts = [JSON.stringify({ alg: "Ed25519", kid: "none", typ: `gate-${kind}+jwt` }), payload, "unsigned"];
    const jws = parts.map((part) => Buffer.from(part).toString("base64url")).join(".");
    const { message } = await refused(world.as("guest").send(kind, jws), "malformed_record");
    expect(message.length).toBeLessThan(2000);
  }
});

test("findings and failed tests are taken up to their limits", async () => {
  const world = await cappedWorld();
  const change = await world.propose();
  const object = (count) => world.object(change, { findings: times(count, (i) => finding({ claim: `Fault ${i}.` })) });
  const fail = (count) => world.attest(change.candidate, { result: "failed", failed_tests: times(count, String) });

  expect((await refused(object(LIMITS.findings + 1), "malformed_record")).message).toContain(`${LIMITS.findings}`);
  expect((await refused(fail(LIMITS.failedTests + 1), "malformed_record")).message).toContain(`${LIMITS.failedTests}`);
  await Promise.all([object(LIMITS.findings), fail(LIMITS.failedTests)]);
  expect(await world.blockers(change)).toEqual(expect.arrayContaining(["check_failed", "changes_requested"]));
});

test("a report that is too large or too deep is failed evidence", async () => {
  const world = await cappedWorld();
  writeFileSync(join(world.dir, "large.xml"), "");
  truncateSync(join(world.dir, "large.xml"), LIMITS.reportBytes + 1);
  writeFileSync(join(world.dir, "deep.xml"), "<testsuite>".repeat(1_000_000));
  writeFileSync(join(world.dir, "deep.sarif"), `{"runs":${"[".repeat(10_000_000)}`);
  const reports = ["large.xml", "deep.xml", "deep.sarif"].flatMap((file) => ["--report", file]);
  const about = ["--repository", REPOSITORY, "--check", "unit", "--commit", world.tip(), "--exit-code", "0"];

  const { stdout } = await world.gate(["attest", ...about, ...reports, "--json"], { as: "ci", env: SMALL_HEAP });

  const { result, problems } = JSON.parse(stdout).record;
  expect([result, problems.length]).toEqual(["failed", 3]);
  for (const problem of problems) expect(problem).toMatch(/too large|nest/);
});

test("one long poll too many is refused, and there is room again once they end", async () => {
  const world = await cappedWorld();
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const poll = (name, wait) => world.as(name).claim({ wait, signal: leaving.signal });
  await world.as("ci").me();

  await refused(Promise.race(times(LIMITS.longPollsPerIdentity + 1, () => poll("ci", 300))), "rate_limited");
  expect(await poll("ci2", 0.01)).toBeUndefined();

  leaving.abort();
  await expect.poll(() => world.as("ci").claim({ wait: 0.01 }), { timeout: 30_000 }).toBeUndefined();
});

async function call(client, count) {
  let left = count;
  const caller = async () => {
    while (left-- > 0) await client.me();
  };
  await Promise.all(times(32, caller));
}

test("one identity may make 20,000 calls as fast as it can", { timeout: 300_000 }, async () => {
  const world = await cappedWorld();
  await expect(call(world.as("ci"), 20_000)).resolves.toBeUndefined();
});

test("an identity past its rate is told how long to wait, and no other is held up", async () => {
  const world = await cappedWorld({ lowered: { callsPerMinute: 50 } });
  await call(world.as("ci"), world.limits.callsPerMinute);
  expect((await refused(world.as("ci").me(), "rate_limited")).remedy).toMatch(/^Wait \d+ seconds/);
  await refused(world.attest(world.tip()), "rate_limited");
  await world.attest(world.tip(), { as: "ci2" });
});
