import { once } from "node:events";
import { createServer } from "node:http";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { bytesOfPath, nameFromBytes } from "../../src/change/names.ts";
import { GateError } from "../../src/errors.ts";
import { DELIMITER, FLUSH, packet } from "../../src/git/packets.ts";
import { wantsOf } from "../../src/git/upload-pack.ts";
import { ownersOf } from "../../src/policy/codeowners.ts";
import { instant } from "../../src/policy/dates.ts";
import { pattern } from "../../src/policy/pattern-syntax.ts";
import { exactMatcher } from "../../src/policy/patterns.ts";
import { idOf } from "../../src/records/envelope.ts";
import { isRef } from "../../src/records/fields.ts";
import { PAYLOADS } from "../../src/records/schemas.ts";
import { generateKey, publicPart, signerOf } from "../../src/records/signer.ts";
import { isSignedBy, parseRecord, parseToken } from "../../src/records/verify.ts";
import { mirrored } from "../support/mirrored.ts";
import { MAIN, Repo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";

const holds = (property, numRuns = 1000) => fc.assert(property, { seed: 1, numRuns });

/** Text made of a format's own tokens gets further into its parser than random bytes do. */
const soupOf = (tokens, maxLength = 12) => fc.string({ unit: fc.constantFrom(...tokens), maxLength, size: "max" });

/** A few cuts, insertions and replacements. */
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(3), soupOf([..."0149afAZ.-_= \n\0é"], 3)), {
  minLength: 1,
  maxLength: 3,
});
const damaged = (text, blows) =>
  blows.reduce(
    (sofar, [at, cut, put]) => sofar.slice(0, at % text.length) + put + sofar.slice((at % text.length) + cut),
    text,
  );

/** The result, or the code of a refusal. Any other error fails the test. */
function outcomeOf(parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof GateError) return error.code;
    throw error;
  }
}

describe("git's packets", () => {
  const oid = fc.stringMatching(/^[0-9a-f]{40}$/);
  const requestFor = (wants, haves) =>
    [
      packet("command=fetch"),
      DELIMITER,
      ...haves.map((id) => packet(`have ${id} want ${id}`)),
      ...wants.map((id) => packet(`want ${id}`)),
      FLUSH,
    ].join("");

  test("a request gives its wants, and a damaged one only ids that it holds", () => {
    const property = fc.property(fc.uniqueArray(oid), fc.array(oid), damage, (wants, haves, blows) => {
      const request = requestFor(wants, haves);
      expect(wantsOf(Buffer.from(request))).toEqual(wants);
      const broken = damaged(request, blows);
      for (const id of wantsOf(Buffer.from(broken))) expect(broken.toLowerCase()).toContain(`want ${id}`);
    });
    holds(property, 300);
  });

  test("a remote's damaged answer is refused, or still gives the target's tip", async () => {
    const { base, remote, fetch } = await mirrored("path");
    await fetch();
    const [greeting, listing] = [["version 2", "ls-refs", "fetch"].map(packet).join(""), packet(`${base} ${MAIN}`)];
    let answer = listing + FLUSH;
    const server = createServer((request, response) => {
      const [type, body] = request.method === "GET" ? ["advertisement", greeting + FLUSH] : ["result", answer];
      response.setHeader("content-type", `application/x-git-upload-pack-${type}`).end(body);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    remote.url = `http://127.0.0.1:${server.address().port}/remote.git`;
    expect((await fetch()).tip).toBe(base);

    const property = fc.asyncProperty(damage, async (blows) => {
      answer = damaged(listing + FLUSH, blows);
      const outcome = await fetch().catch(({ code }) => ({ code }));
      expect([base, "remote_unavailable"]).toContain(outcome.tip ?? outcome.code);
    });
    await holds(property, 25);
  });
});

describe("a signed record", () => {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

  test("that is damaged is malformed, or fails its signature, or is the very same record", async () => {
    const key = generateKey();
    const jws = await (await signerOf(key)).sign("control", "a-gate", { action: "freeze", reason: "A test." });
    const property = fc.asyncProperty(damage, async (blows) => {
      const broken = damaged(jws, blows);
      const isRefused = outcomeOf(() => parseRecord("control", broken)) === "malformed_record";
      expect(isRefused || !(await isSignedBy(broken, publicPart(key))) || idOf(broken) === idOf(jws)).toBe(true);
    });
    await holds(property);
  });

  test("with any JSON for its header or payload is refused in the gate's own words", () => {
    const fields = ["aud", "iat", "action", "findings", "paths", "url", "provenance", "__proto__", "constructor"];
    const json = fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom(...fields), fc.jsonValue()));
    const kinds = fc.constantFrom(...Object.keys(PAYLOADS));
    const property = fc.property(kinds, fc.option(json, { freq: 2 }), json, (kind, header, payload) => {
      const jwsOf = (purpose) =>
        `${part(header ?? { alg: "Ed25519", kid: "k", typ: `gate-${purpose}+jwt` })}.${part(payload)}.AA`;
      expect(outcomeOf(() => parseRecord(kind, jwsOf(kind)))).toBe("malformed_record");
      expect(outcomeOf(() => parseToken(jwsOf("access")))).toBe("token_invalid");
    });
    holds(property, 500);
  });
});

describe("paths and their owners", () => {
  const SYNTAX = [
    "a",
    "b",
    "/",
    "*",
    "**",
    "?",
    "\\",
    " ",
    "#",
    "!",
    "[a-b]",
    "{a,b}",
    "[",
    ".",
    "..",
    "é",
    "\t",
    "\ufeff",
  ];
  const path = fc
    .array(soupOf([..."ab *é"], 3).filter(Boolean), { minLength: 1, maxLength: 3 })
    .map((names) => names.join("/"));

  test("any pattern is explained or can be matched", () => {
    const property = fc.property(soupOf(SYNTAX, 6), path, (text, name) => {
      const { error } = pattern.safeParse(text);
      if (error) expect(error.issues[0].message).toMatch(/\.$/);
      else expect([[], [text]]).toContainEqual([...new Set(exactMatcher([[text, text]]).matches(name))]);
    });
    holds(property);
  });

  test("any CODEOWNERS puts each path in one group, and no line undoes a later one", () => {
    const text = soupOf([...SYNTAX, " @dana", " @acme/web", " x@example.invalid", "\n", "\r\n", "\r"], 30);
    const property = fc.property(text, fc.uniqueArray(path, { minLength: 1 }), (codeowners, paths) => {
      expect(
        ownersOf(codeowners, paths)
          .flatMap((group) => group.paths)
          .sort(),
      ).toEqual(paths.toSorted());
      expect(ownersOf(`${codeowners}\n* @last`, paths)).toEqual([{ owners: ["@last"], paths }]);
    });
    holds(property);
  });

  test("any bytes survive as a file's name", () => {
    const bytes = fc.oneof(fc.uint8Array(), fc.string({ unit: "binary" })).map((each) => Buffer.from(each));
    holds(fc.property(bytes, (name) => bytesOfPath(nameFromBytes(name)).equals(name)));
  });

  test("a ref that the gate accepts is one that git does", () => {
    const repo = new Repo(scratch());
    const names = soupOf([..."aaa//..@{~^:?*[\\ -é\x7f", ".lock"], 5).map((name) => `refs/heads/${name}`);
    const refs = [...new Set(fc.sample(names, { seed: 1, numRuns: 3000 }))].filter(isRef);
    const commands = refs.map((ref) => `reset ${ref}\n`).join("");
    expect(refs.length).toBeGreaterThan(50);
    expect(repo.git(["fast-import", "--quiet"], commands)).toBe("");
  });
});

describe("a date", () => {
  test("means the same moment in every spelling", () => {
    const property = fc.property(fc.nat(2 ** 31 - 1), fc.integer({ min: -11, max: 12 }), (seconds, hours) => {
      const moment = 86_400 + seconds;
      const local = new Date((moment + hours * 3600) * 1000);
      const [, day, month, year, time] = local.toUTCString().split(" ");
      const zone = `${hours < 0 ? "-" : "+"}${String(Math.abs(hours)).padStart(2, "0")}`;
      const spellings = [
        local.toISOString().replace("Z", `${zone}:00`),
        `${day} ${month} ${year} ${time} ${zone}00`,
        `${month} ${Number(day)}, ${year} ${time}${zone}`,
      ];
      expect(spellings.map((text) => instant.parse(text))).toEqual([moment, moment, moment]);
    });
    holds(property);
  });

  test("that is damaged is explained, or is still a day of the calendar", () => {
    const written = fc.constantFrom("2027-02-28", "2027-12-31T23:59:59Z", "1 July 2027 09:00 +02:00", "Feb 3, 2027");
    const property = fc.property(written, damage, (text, blows) => {
      const broken = damaged(text, blows);
      const { data, error } = instant.safeParse(broken);
      if (error) return void expect(error.issues[0].message).toContain("Write the year first");
      expect(data).toSatisfy(Number.isSafeInteger);
      if (/^\d{4}-\d\d-\d\d$/.test(broken)) expect(new Date(data * 1000).toISOString()).toContain(broken);
    });
    holds(property, 3000);
  });
});

test("any cursor gives a page or a refusal, and never a failure of the gate", async () => {
  const world = await createWorld();
  await world.propose();
  await world.withdraw(await world.propose());
  const number = fc.oneof(fc.nat(20), fc.bigInt({ min: -1n, max: 2n ** 33n }));
  const cursor = fc.oneof(
    fc.tuple(number, number).map((pair) => pair.join(".")),
    soupOf([..."019.-e \0%'"]),
  );
  const property = fc.asyncProperty(cursor, fc.constantFrom("open", "closed"), async (cursor, state) => {
    const page = await world
      .as("maya")
      .list({ cursor, state, limit: 1 })
      .catch(({ code }) => code);
    expect(page).toSatisfy(() => page === "bad_request" || page.proposals.length <= 1);
  });
  await holds(property, 100);
});
