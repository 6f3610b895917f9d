import { calculateJwkThumbprint } from "jose";
import { expect, test } from "vitest";
import { instant } from "../../src/policy/dates.ts";
import { identitySchema } from "../../src/policy/identity.ts";
import { Keyring, mayRead } from "../../src/policy/keyring.ts";
import { generateKey } from "../../src/records/signer.ts";
import { identity, keyFile, keyringOf, newJwk, policyWith } from "./support.ts";

const refusal = (changes) => identitySchema.safeParse(keyFile(changes)).error?.message;
const withX = (x) => ({ keys: [{ jwk: { kty: "OKP", crv: "Ed25519", x } }] });

test("a key's id is its thumbprint, whatever else the JWK says", async () => {
  const jwk = newJwk();
  const { keys } = identity("a", { keys: [{ jwk: { ...jwk, kid: "mine", alg: "EdDSA", use: "sig" } }] });
  expect(keys).toStrictEqual([{ kid: await calculateJwkThumbprint(jwk), jwk, revoked: false }]);
});

test("a private key is refused and not repeated", () => {
  const jwk = generateKey();
  expect(refusal({ keys: [{ jwk }] })).toContain("private key");
  expect(refusal({ keys: [{ jwk }] })).not.toContain(jwk.d);
});

test.each([
  "00".repeat(32),
  `${"00".repeat(31)}80`,
  `01${"00".repeat(31)}`,
  `ec${"ff".repeat(30)}7f`,
  `ee${"ff".repeat(30)}7f`,
  "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85",
  "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
])("the weak key %s is refused", (hex) => {
  expect(refusal(withX(Buffer.from(hex, "hex").toString("base64url")))).toContain("weak");
});

test("a key has one spelling", () => {
  const { x } = newJwk();
  const spareBitSet = x.slice(0, -1) + String.fromCharCode(x.charCodeAt(42) + 1);
  for (const spelling of [`${x}=`, ` ${x}`, spareBitSet]) {
    expect(Buffer.from(spelling, "base64url")).toEqual(Buffer.from(x, "base64url"));
    expect(refusal(withX(spelling))).toContain("canonical");
  }
});

test("a key cannot be listed both revoked and not", () => {
  const jwk = newJwk();
  expect(refusal({ keys: [{ jwk, revoked: true }, { jwk }] })).toContain("twice");
});

test("only a human approves, or holds several roles", () => {
  expect(refusal({ kind: "service", roles: ["approver"] })).toContain("only a human");
  expect(refusal({ roles: ["builder", "reviewer"] })).toContain("only a human");
  expect(refusal({ kind: "human", roles: ["builder", "approver"] })).toBeUndefined();
});

test("neither letter case nor a look-alike letter makes another family", () => {
  expect(identity("a", { family: " OpenAI" }).family).toBe("openai");
  expect(refusal({ family: "\u043epenai" })).toContain("ASCII");
});

test.each([
  "2027-07-01",
  "2027/7/1",
  "1 July 2027",
  "01-Jul-2027",
  "July 1, 2027",
  "2027-07-01 00:00",
  "2027-07-01T00:00:00.000Z",
  "2027-07-01T05:30:00+05:30",
  "2027-06-30 19:00:00 -5",
])("%s is the start of 1 July 2027 in UTC", (text) => expect(instant.parse(text)).toBe(Date.UTC(2027, 6, 1) / 1000));

test.each([
  ["01/07/2027", "01/07/2027 is ambiguous"],
  ["1.7.27", "1.7.27 is ambiguous"],
  ["2027-02-30", "2027-02-30 is not a date"],
  ["2027-13-01", "2027-13-01 is not a date"],
  ["2027-00-01", "2027-00-01 is not a date"],
  ["1 Foo 2027", "1 Foo 2027 is not a date"],
  ["20270701", "20270701 is not a date"],
])("the date %s is refused by name", (text, message) =>
  expect(instant.safeParse(text).error.message).toContain(message),
);

test("a keyring finds identities by name, key, login, team and role", () => {
  const keyring = keyringOf({
    sam: { roles: ["reviewer"], teams: ["security"] },
    bot: { teams: ["security"], logins: ["Dependabot[bot]"], keys: [] },
  });
  const [bot, sam] = keyring.identities;
  expect([keyring.get("sam"), keyring.get("constructor")]).toEqual([sam, undefined]);
  expect(keyring.byKid(sam.keys[0].kid)).toEqual({ identity: sam, key: sam.keys[0] });
  expect(keyring.byLogin("DEPENDABOT[bot]")).toBe(bot);
  expect([keyring.listed(["@security"], "reviewer"), keyring.listed(["security", "@sam"], "reviewer")]).toEqual([
    [sam],
    [],
  ]);
  expect(new Keyring(JSON.parse(JSON.stringify([sam, bot]))).digest).toBe(keyring.digest);
  expect(new Keyring([{ ...sam, teams: [] }, bot]).digest).not.toBe(keyring.digest);
});

test("a repository is read by those that its policy names, and by operators", () => {
  const policy = policyWith({
    readers: ["@audit"],
    releasers: ["ship"],
    override: { signers: ["chief"], count: 1 },
    forge: { kind: "github", relay: "relay" },
  });
  const named = ["alex", "ci", "rita", "dana", "ship", "chief", "relay"];
  expect([...named, "stranger", "constructor"].filter((name) => mayRead(policy, identity(name)))).toEqual(named);
  expect(mayRead(policy, identity("x", { teams: ["audit"] }))).toBe(true);
  expect(mayRead(policy, identity("x", { roles: ["operator"] }))).toBe(true);
});
