import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { GateClient } from "../../src/client/client.ts";
import { sha256 } from "../../src/digest.ts";
import { LIMITS } from "../../src/limits.ts";
import { idOf, nowInSeconds } from "../../src/records/envelope.ts";
import { generateKey, signerOf } from "../../src/records/signer.ts";
import { createWorld, GATE_ID, REPOSITORY, refused } from "../support/world.ts";

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const approving = (change) => ({ ...change.subject, review: "correctness", verdict: "approved", findings: [] });
const get = (world, path, token) =>
  fetch(world.url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} });
const codeOf = async (reply) => [reply.status, (await reply.json()).code];

describe("a record", () => {
  test("that is garbled is refused with its cause, as problem+json", async () => {
    const world = await createWorld();
    const fields = approving(await world.propose());
    const rita = world.as("rita");
    const [header, payload, signature] = (await rita.sign("verdict", fields)).split(".");
    const withHeader = (extra) =>
      `${encode({ alg: "Ed25519", kid: "k", typ: "gate-verdict+jwt", ...extra })}.${payload}.${signature}`;

    for (const [body, cause] of [
      ["", /not a compact JWS/],
      [JSON.stringify(fields), /not a compact JWS/],
      [`${header}.${payload.slice(0, 20)}.${signature}`, /not JSON/],
      [`${encode(null)}.${payload}.`, /bad header/],
      [withHeader({ alg: "HS256" }), /alg/],
      [withHeader({ jku: "https://keys.example" }), /jku/],
      [await rita.newToken(), /typ gate-verdict\+jwt/],
      [await rita.sign("verdict", { ...fields, merge: true }), /merge/],
      [await rita.sign("verdict", { ...fields, base_commit: "ABC" }), /base_commit: must be a full commit id/],
      [await rita.sign("verdict", { ...fields, verdict: "changes_requested" }), /critical or high finding/],
    ]) {
      expect((await refused(rita.send("verdict", body), "malformed_record")).message).toMatch(cause);
    }
    const reply = await fetch(`${world.url}/v1/verdicts`, { method: "POST", body: "x".repeat(LIMITS.recordBytes + 1) });
    expect(reply.headers.get("content-type")).toMatch(/^application\/problem\+json/);
    expect(await reply.json()).toMatchObject({ status: 413, code: "too_large" });
  });

  test("from a caller with no known key cannot grow the journal", async () => {
    const world = await createWorld();
    const change = await world.propose();
    const denied = await world.as("guest").sign("verdict", approving(change));
    await refused(world.as("guest").send("verdict", denied), "not_permitted");
    const before = (await world.journal()).length;

    world.keys.stranger = generateKey();
    await refused(world.review(change, { as: "stranger" }), "unknown_key");
    const forged = (await world.as("rita").sign("verdict", approving(change))).replace(/[^.]+$/, denied.split(".")[2]);
    await refused(world.as("rita").send("verdict", forged), "bad_signature");
    await refused(world.as("guest").send("verdict", denied), "not_permitted");

    expect(await world.journal()).toHaveLength(before);
  });

  test("is judged by the gate's clock, for this gate, so a retired key cannot backdate", async () => {
    const world = await createWorld();
    const change = await world.propose();
    await refused(world.review(change, { aud: "another" }), "wrong_audience");
    await refused(world.review(change, { iat: nowInSeconds() + 3600 }), "record_expired");
    world.enrol("rita", {}, { expires: new Date(Date.now() - 60_000).toISOString() });
    await refused(world.review(change, { iat: nowInSeconds() - 300 }), "key_inactive");
  });

  test("that was received before its key expired still counts", async () => {
    const world = await createWorld();
    const change = await world.propose();
    await world.review(change);
    const expires = (nowInSeconds() + 1) * 1000;
    world.enrol("rita", {}, { expires: new Date(expires).toISOString() });
    await expect.poll(() => Date.now() > expires, { timeout: 5000 }).toBe(true);
    await world.attest(change.candidate);
    await world.lands(change);
  });

  test("sent many times, at once or after its request has closed, is one record", async () => {
    const world = await createWorld();
    const change = world.push();
    const jws = await world.as("ada").sign("proposal", { ...change.subject, source_ref: change.ref, title: "Once" });
    const send = () => fetch(`${world.url}/v1/proposals`, { method: "POST", body: `${jws}\r\n` });

    const replies = await Promise.all(Array.from({ length: 5 }, send));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 201]);
    await world.lands(await world.satisfy(change));

    const late = await send();
    expect([late.status, await late.json()]).toEqual([200, { id: idOf(jws) }]);
    expect((await world.journal()).filter(({ kind }) => kind === "proposal" || kind === "denial")).toHaveLength(1);
  });

  test("that is refused leaves a denial, which says whether the remote was contacted", async () => {
    const world = await createWorld();
    const astray = world.push(undefined, { ref: "refs/heads/agents/bo/x" });
    const empty = world.push({});
    await refused(world.submit(astray), "outside_lane");
    await refused(world.submit(empty), "empty_change");
    expect((await world.journal()).filter(({ kind }) => kind === "denial")).toMatchObject([
      { identity: "ada", candidate: astray.candidate, code: "outside_lane", contacted_remote: false },
      { identity: "ada", candidate: empty.candidate, code: "empty_change", contacted_remote: true },
    ]);
  });

  test("needs the role, and a place in the policy", async () => {
    const world = await createWorld();
    const change = await world.propose();
    for (const act of [
      () => world.review(change, { as: "ada" }),
      () => world.review(change, { as: "guest" }),
      () => world.review(change, { review: "constructor" }),
      () => world.review(change, { repository: "elsewhere" }),
      () => world.attest(change.candidate, { as: "rita" }),
      () => world.attest(change.candidate, { check: "lint" }),
      () => world.approve(change, { as: "rita" }),
      () => world.submit(world.push(), { as: "rita" }),
      () => world.control("freeze", { as: "noor" }),
      () => world.withdraw(change, "bo"),
      () => world.post("maya", "override", { ...change.subject, reason: "The policy allows none." }),
    ]) {
      await refused(act(), "not_permitted");
    }
  });
});

test("the journal is a hash chain that holds each policy and key set as it came into force", async () => {
  const world = await createWorld();
  await world.lands(await world.ready());
  world.setPolicy({ on_bypass: "freeze" });
  await world.as("maya").me();

  const lines = await world.sql((db) => db("journal").orderBy("seq").pluck("line"));
  const entries = lines.map((line) => JSON.parse(line));
  expect(entries.map(({ prev }) => prev)).toEqual(["0".repeat(64), ...lines.slice(0, -1).map(sha256)]);
  const byApi = entries.filter(({ by }) => by === "api");
  expect(byApi.map(({ kind, policy }) => policy?.on_bypass ?? kind)).toEqual(["keys", "record", "freeze"]);
  expect(entries.map(({ kind }) => kind).filter((kind) => !["keys", "policy"].includes(kind))).toEqual([
    "move",
    "proposal",
    "evidence",
    "verdict",
    "intent",
    "receipt",
  ]);
  expect(lines.join()).not.toContain("line 1");
});

describe("reading", () => {
  test("takes a live token for this gate, and hides what the caller may not read", async () => {
    const world = await createWorld();
    const path = `/v1/repositories/${REPOSITORY}/proposals/${(await world.propose()).id}`;
    const signer = await signerOf(world.keys.rita);
    const token = (fields, aud = GATE_ID) => signer.sign("access", aud, { exp: nowInSeconds() + 60, ...fields });

    expect((await get(world, path, await token())).status).toBe(200);
    expect(await codeOf(await get(world, path))).toEqual([401, "token_invalid"]);
    expect(await codeOf(await get(world, path, await token({ exp: nowInSeconds() - 1 })))).toEqual([
      401,
      "token_invalid",
    ]);
    expect(await codeOf(await get(world, path, await token({ exp: nowInSeconds() + 13 * 3600 })))).toEqual([
      401,
      "token_invalid",
    ]);
    expect(await codeOf(await get(world, path, await token({}, "another")))).toEqual([401, "wrong_audience"]);
    expect(await codeOf(await get(world, path, await world.as("guest").token()))).toEqual([404, "not_found"]);
    expect(await codeOf(await get(world, `${path}?wait=soon`, await token()))).toEqual([400, "bad_request"]);
    expect(await world.as("guest").list()).toEqual({ proposals: [], next: null });
  });

  test("stops as soon as the token's key is revoked", async () => {
    const world = await createWorld();
    const change = await world.propose();
    await world.status(change, { as: "rita" });
    world.enrol("rita", {}, { revoked: true });
    await refused(world.status(change, { as: "rita" }), "key_inactive");
  });

  test("pages through open and closed requests", async () => {
    const world = await createWorld();
    const changes = [];
    for (let i = 0; i < 7; i++) changes.push(await world.propose());
    for (const change of changes.slice(0, 3)) await world.withdraw(change);
    await world.lands(await world.satisfy(changes[3]));
    const ids = async (state) => {
      const found = [];
      for (let page = { next: undefined }; page.next !== null; ) {
        page = await world.as("ada").list({ state, limit: 2, cursor: page.next });
        found.push(...page.proposals.map(({ request_id }) => changes.findIndex(({ id }) => id === request_id)));
      }
      return found;
    };
    expect(await ids("open")).toEqual([4, 5, 6]);
    expect(await ids("closed")).toEqual([3, 2, 1, 0]);
    expect(await ids("promoted")).toEqual([3]);
    expect((await world.as("ada").list({ source_ref: changes[1].ref })).proposals).toMatchObject([
      { state: "withdrawn" },
    ]);
  });

  test("/openapi.json describes every record from its schema", async () => {
    const world = await createWorld();
    const { paths } = await (await get(world, "/openapi.json")).json();
    const { schema } = paths["/v1/verdicts"].post.requestBody.content["application/jose"];
    expect(schema.contentSchema.prefixItems[1].required).toContain("candidate_commit");
    expect(
      paths["/v1/repositories/{repository}/proposals/{request_id}"].get.parameters.map(({ name }) => name),
    ).toEqual(["repository", "request_id", "wait"]);
  });
});

test("an artifact is stored under its own digest, by those who can cite one, and read where it is cited", async () => {
  const world = await createWorld();
  const log = Buffer.alloc(2_500_000, "all passed\n");
  const artifacts = [{ name: "log.txt", sha256: sha256(log) }];
  const { candidate } = world.push();
  await refused(
    world.as("ci").json({ method: "PUT", path: `/v1/artifacts/${sha256(log)}`, body: "other" }),
    "digest_mismatch",
  );
  await refused(world.as("ada").uploadArtifact(log), "not_permitted");
  await refused(world.attest(candidate, { artifacts }), "artifact_missing");

  await world.as("ci").uploadArtifact(log);
  await refused(world.as("ada").artifact(REPOSITORY, sha256(log)), "not_found");
  await world.attest(candidate, { artifacts });

  expect(sha256(await world.as("ada").artifact(REPOSITORY, sha256(log)))).toBe(sha256(log));
  await refused(world.as("guest").artifact(REPOSITORY, sha256(log)), "not_found");
});

test("a client whose kept connection was closed under it calls again on a new one", async () => {
  const used = new WeakSet();
  const server = createServer(({ socket }, response) => {
    if (used.has(socket)) return void socket.destroy();
    used.add(socket);
    response.setHeader("content-type", "application/json").end('{"id":"x"}');
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const client = new GateClient({ url: `http://127.0.0.1:${server.address().port}`, key: generateKey() });
  for (let call = 0; call < 3; call++) expect(await client.send("verdict", "a.b.c")).toEqual({ id: "x" });
});
