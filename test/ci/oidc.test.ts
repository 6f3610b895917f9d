import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CompactSign, importJWK, SignJWT } from "jose";
import { describe, expect, test } from "vitest";
import { GateClient } from "../../src/client/client.ts";
import { draftOf, signDraft } from "../../src/client/oidc.ts";
import { Journal } from "../../src/journal/journal.ts";
import { nowInSeconds, peek } from "../../src/records/envelope.ts";
import { isIssued } from "../../src/records/oidc-verify.ts";
import { generateKey } from "../../src/records/signer.ts";
import { Export } from "../audit/support.ts";
import { folderOf, passing, suite } from "../reports/support.ts";
import { Issuer, PINS } from "../support/issuer.ts";
import { eventually } from "../support/processes.ts";
import { createWorld, GATE_ID, REPOSITORY, refused } from "../support/world.ts";

const passOn = (commit) => ({ repository: REPOSITORY, commit, check: "unit", result: "passed" });

/** A reviewed change that lacks only its check, from a runner that an issuer speaks for. */
async function scene({ policy, alg, ...enrolment } = {}) {
  const [world, issuer] = [await createWorld(policy, { start: false }), await new Issuer().start(alg)];
  issuer.enrol(world, enrolment);
  await world.start();
  const change = await world.propose();
  const pass = passOn(change.candidate);
  const attest = (claims, key) => issuer.client(world, claims, key).post("evidence", pass);
  return { world, issuer, change, pass, attest, send: (jws, kind = "evidence") => world.as("ada").send(kind, jws) };
}

/** Writes a row as an API that has been broken into would. */
const forge = (world, jws) =>
  world.sql(async (_, database) => {
    const journal = await Journal.open(database, "intruder");
    await journal.append([{ kind: "evidence", signer: "ci", jws }]);
    await journal.close();
  });

const remembers = (world, { jwk }) => {
  const file = join(world.home, "secrets/promoter/issuer-keys.json");
  return eventually(() => existsSync(file) && readFileSync(file, "utf8").includes(jwk.kid));
};

describe("the API", () => {
  test.each(["RS256", "ES256"])("takes evidence under an %s token, and the intent holds the key", async (alg) => {
    const { world, issuer, change, attest } = await scene({ alg });
    await attest();
    await world.review(change);
    await world.lands(change);

    const journal = await world.journal();
    const evidence = journal.find(({ kind }) => kind === "evidence");
    const { issuer_keys } = peek(journal.find(({ kind }) => kind === "intent").jws).payload;
    expect([evidence.signer, issuer_keys]).toEqual(["ci", [{ issuer: issuer.url, jwk: issuer.keys[0].jwk }]]);
    expect(await isIssued(GATE_ID, evidence, issuer_keys)).toBe(true);
    expect(await isIssued(GATE_ID, evidence, [])).toBe(false);
    expect(await isIssued("another-gate", evidence, issuer_keys)).toBe(false);
    expect(await isIssued(GATE_ID, { ...evidence, at: "2100-01-01T00:00:00Z" }, issuer_keys)).toBe(false);
  });

  test("journals nothing for a token that is not a runner's, live, and bound to its record", async () => {
    const { world, issuer, change, pass, attest, send } = await scene();
    const stranger = await new Issuer().start();
    const before = (await world.journal()).length;
    const lane = PINS.workflow_ref.replace("main", "agents/ada/x");
    for (const claims of [{ repository_id: "1" }, { workflow_ref: lane }, { event_name: null }, { iss: stranger.url }])
      await refused(attest(claims), "unknown_key");
    await refused(attest({}, { ...stranger.keys[0], jwk: issuer.keys[0].jwk }), "bad_signature");
    await refused(attest({ aud: "https://github.com/acme" }), "bad_signature");
    for (const life of [{ exp: nowInSeconds() - 120 }, { nbf: nowInSeconds() + 120 }, { exp: undefined }])
      await refused(attest(life), "record_expired");
    await refused(attest({ jti: undefined }), "token_invalid");

    const draft = draftOf("evidence", GATE_ID, pass);
    const token = await issuer.mint(draft.audience);
    const elsewhere = draft.payload.replace(change.candidate, change.base);
    await refused(send(await signDraft({ ...draft, payload: elsewhere }, token)), "bad_signature");
    await refused(send(await signDraft({ ...draft, key: generateKey() }, token)), "bad_signature");
    const symmetric = new SignJWT(peek(token).payload).setProtectedHeader({
      alg: "HS256",
      kid: issuer.keys[0].jwk.kid,
    });
    await refused(send(await signDraft(draft, await symmetric.sign(Buffer.alloc(32)))), "bad_signature");
    await refused(send(await signDraft(draft, "a.b.c")), "unknown_key");

    const added = (await world.journal()).slice(before).map(({ kind }) => kind);
    expect([added.filter((kind) => kind !== "sighting"), stranger.keyRequests]).toEqual([[], 0]);
  });

  test("takes a token once, for evidence alone, and never as a way in", async () => {
    const { world, issuer, change, pass, send } = await scene();
    const draft = draftOf("evidence", GATE_ID, pass);
    const token = await issuer.mint(draft.audience);
    const jws = await signDraft(draft, token);
    const twin = await new CompactSign(Buffer.from(draft.payload))
      .setProtectedHeader({ ...peek(jws).header, alg: "EdDSA" })
      .sign(await importJWK(draft.key, "Ed25519"));
    const [first, again] = await Promise.all([send(jws), send(jws)]);
    expect(again).toEqual(first);
    await refused(send(twin), "token_invalid");
    expect((await world.journal()).filter(({ kind }) => /evidence|denial/.test(kind))).toHaveLength(1);

    const verdict = { ...change.subject, review: "correctness", verdict: "approved", findings: [] };
    await refused(issuer.client(world).post("verdict", verdict), "malformed_record");
    const meWith = (bearer) => new GateClient({ url: world.url, key: generateKey(), token: async () => bearer }).me();
    const access = { ...draftOf("access", GATE_ID, { exp: nowInSeconds() + 60 }), key: draft.key };
    await refused(meWith(token), "token_invalid");
    await refused(meWith(jws), "token_invalid");
    await refused(meWith(await signDraft(access, token)), "bad_signature");
    await refused(issuer.client(world, { exp: nowInSeconds() - 120 }).me(), "token_invalid");
    expect((await issuer.client(world).me()).name).toBe("ci");
  });

  test("asks the issuer once for many unknown keys, up or down, and follows a rotation", async () => {
    const { world, issuer, pass, attest, send } = await scene();
    await world.stop("promoter");
    const client = issuer.client(world, {}, (await new Issuer().start()).keys[0]);
    const forgeries = await Promise.all(Array.from({ length: 20 }, () => client.sign("evidence", pass)));
    for (const code of ["bad_signature", "remote_unavailable"]) {
      Object.assign(issuer, { keyRequests: 0, isDown: code === "remote_unavailable" });
      await Promise.all(forgeries.map((jws) => refused(send(jws), code)));
      expect(issuer.keyRequests).toBeLessThan(5);
    }
    issuer.isDown = false;
    await issuer.rotate();
    await attest();
  });

  test("believes a token that fits two runners for neither", async () => {
    const { world, issuer, attest } = await scene();
    issuer.enrol(world, { name: "ci2" });
    await refused(attest(), "unknown_key");
  });
});

describe("the promoter", () => {
  test("judges evidence under the pins in force when the change lands", async () => {
    const { world, issuer, change, attest } = await scene();
    await attest();
    issuer.enrol(world, { claims: { ...PINS, runner_environment: "github-hosted" } });
    await world.review(change);
    await world.held(change, "check_missing");
    issuer.enrol(world);
    await world.lands(change);
  });

  test("lands a change whose key was withdrawn while it waited, also after a restart", async () => {
    const { world, issuer, change, attest } = await scene();
    await world.stop("promoter");
    await issuer.rotate();
    await attest();
    await world.startPromoter();
    await remembers(world, issuer.keys[0]);
    await world.stop("promoter");
    await issuer.rotate();
    await world.review(change);
    await world.startPromoter();
    await world.lands(change);
  });

  test("does not believe the database about a token, nor a withdrawn key about a new one", async () => {
    const { world, issuer, change, pass } = await scene();
    await remembers(world, issuer.keys[0]);
    const [withdrawn, [foreign]] = [await issuer.rotate(), (await new Issuer().start()).keys];
    for (const key of [withdrawn, { ...foreign, jwk: issuer.keys[0].jwk }])
      await forge(world, await issuer.client(world, {}, key).sign("evidence", pass));
    await world.review(change);
    await eventually(async () => (await world.journal()).some(({ sighting }) => sighting?.doubt?.startsWith("unit")));
    expect(world.tip()).toBe(change.base);
  });

  test("waits while it cannot ask the issuer", async () => {
    const { world, issuer, change, attest } = await scene();
    await world.stop("promoter");
    await attest();
    await world.review(change);
    issuer.isDown = true;
    await world.startPromoter();
    expect((await world.held(change, "remote_unavailable")).reason).toContain("Cannot get the keys of");
    issuer.isDown = false;
    await world.lands(change);
  });
});

test("an export verifies with the issuer gone, and only with the keys that the intent names", async () => {
  const { world, issuer, change, attest } = await scene();
  await attest();
  await world.review(change);
  await world.lands(change);
  await issuer.rotate();
  issuer.isDown = true;
  const exported = await Export.of(world);
  await exported.verify();
  const withAnotherKey = (entries) => {
    const [named] = entries.find(({ kind }) => kind === "intent").payload.issuer_keys;
    named.jwk = { ...issuer.keys[0].jwk, kid: named.jwk.kid };
  };
  expect(await exported.faultAfter(withAnotherKey)).toContain("check_missing");
});

describe("gate attest", () => {
  const argsFor = ({ candidate }) => ["attest", "--repository", REPOSITORY, "--check", "unit", "--commit", candidate];

  test("--oidc reports and uploads with no key, and runs nothing", async () => {
    const { world, issuer, change } = await scene();
    folderOf({ "junit.xml": suite(passing()) }, world.dir);
    const attest = (env, ...args) =>
      world.gate([...argsFor(change), "--oidc", "--json", ...args], { env: { GATE_URL: world.url, ...env } });

    expect((await attest({}, "--exit-code", "0")).stderr).toContain("id-token: write");
    expect((await attest(issuer.env, "--", "true")).code).toBe(2);
    const { code, stdout, stderr } = await attest(issuer.env, "--exit-code", "0", "--report", "junit.xml");
    expect([code, stderr]).toEqual([0, ""]);
    expect(JSON.parse(stdout).record).toMatchObject({ result: "passed", artifacts: [{ name: "junit.xml" }] });
    expect(stdout).not.toContain("eyJ");
    expect(await world.blockers(change)).toEqual(["review_missing"]);
  });

  test("--draft serves GitLab, where a token's audience is fixed before its job starts", async () => {
    const claims = {
      project_id: "7",
      ci_config_ref_uri: "gitlab.example/acme/books//.gitlab-ci.yml@refs/heads/main",
      ref_protected: "true",
      pipeline_source: "api",
    };
    const { world, issuer, change } = await scene({ provider: "gitlab", claims });
    issuer.claims = claims;
    const env = { GATE_URL: world.url };
    const { stdout } = await world.gate([...argsFor(change), "--exit-code", "0", "--draft", "draft.json"], { env });
    const [, audience] = /^GATE_AUDIENCE=(\S+)\n$/.exec(stdout);
    const send = async (claims) =>
      world.gate(["ci", "send", "draft.json"], { env: { ...env, GATE_ID_TOKEN: await issuer.mint(audience, claims) } });

    expect((await send({ ci_config_ref_uri: null })).stderr).toContain("unknown_key");
    expect((await send()).code).toBe(0);
    expect(await world.blockers(change)).toEqual(["review_missing"]);
  });
});
