import { expect, test } from "vitest";
import { lint } from "../../src/policy/lint.ts";
import { keyringOf, newJwk, POLICY, policyWith } from "./support.ts";

const CAST = {
  alex: { family: "red" },
  ci: { kind: "service", roles: ["runner"] },
  rita: { roles: ["reviewer"], family: "green", teams: ["security"] },
  dana: { kind: "human", roles: ["approver", "builder"] },
};

function findings(changes, cast = {}, paths = undefined) {
  const { errors, warnings } = lint(
    policyWith(changes),
    keyringOf({ ...CAST, ...cast }),
    paths,
    Date.UTC(2027, 0) / 1000,
  );
  const text = (flaws) =>
    flaws.map(({ path, message, remedy }) => `${path.join(".")}: ${message}. ${remedy}`).join("\n");
  return { errors: text(errors), warnings: text(warnings) };
}
const review = (changes) => ({ reviews: { correctness: { reviewers: ["rita"], ...changes } } });
const rita = (changes) => ({ rita: { ...CAST.rita, ...changes } });

test("a policy that can be met has no findings", () => {
  expect(findings(review({ reviewers: ["@security"], other_family: true }))).toEqual({ errors: "", warnings: "" });
});

test.each([
  [
    /^reviews.correctness.reviewers.0: rtia has no valid key file. Did you mean rita/,
    review({ reviewers: ["rtia"] }),
    {},
  ],
  [/ci does not hold the role reviewer/, review({ reviewers: ["rita", "ci"] }), {}],
  [/@securty is empty. Did you mean @security/, review({ reviewers: ["@securty"] }), {}],
  [/no member of @security holds the role releaser/, { releasers: ["@security"] }, {}],
  [/needs 2 reviewers, and only rita can sign/, review({ reviewers: ["rita", "@security"], count: 2 }), {}],
  [/rita has no key that can still sign/, {}, rita({ keys: [{ jwk: newJwk(), revoked: true }] })],
  [/needs 1 reviewer, and nobody can sign/, {}, rita({ keys: [{ jwk: newJwk(), expires: "2026-01-01" }] })],
  [/another family, which changes by alex/, review({ other_family: true }), rita({ family: "RED" })],
  [/another family, which changes by alex/, review({ other_family: true }), rita({ family: undefined })],
  [/another family, which changes by alex/, review({ other_family: true }), { alex: {} }],
  [/besides the author, which changes by dana/, { builders: { dana: { refs: "refs/heads/dana/" } } }, {}],
  [/^override: needs 2 approvers/, { override: { signers: ["dana"], count: 2 } }, {}],
  [/^builders.alex: alex has no key/, {}, { alex: { keys: [] } }],
  [/no relay proposes them.*\n.*Add logins/, { builders: { alex: { pull_requests: true } } }, {}],
])("it is an error when %s", (message, changes, cast) => expect(findings(changes, cast).errors).toMatch(message));

test("a builder that only a relay speaks for needs no key", () => {
  const policy = { builders: { bot: { pull_requests: true } }, forge: { kind: "github", relay: "relay" } };
  const cast = { bot: { keys: [], logins: ["bot[bot]"] }, relay: { kind: "service", roles: ["relay"] } };
  expect(findings(policy, cast).errors).toBe("");
});

test("it warns of patterns that match nothing, or only in another case", () => {
  const rules = [{ name: "api", paths: ["/src/api/", "/Src/", "/lib/"], except: ["*.MD"], require: ["unit"] }];
  expect(findings({ rules }, {}, ["src/api/a.ts", "README.md"]).warnings.split("\n")).toEqual([
    expect.stringMatching(/^rules.0.paths.1: \/Src\/ differs from src\/api\/a.ts .*still applies/),
    expect.stringMatching(/^rules.0.paths.2: \/lib\/ matches no file/),
    expect.stringMatching(/^rules.0.except.0: \*.MD differs from README.md .*must match exactly/),
  ]);
  expect(findings({ rules }).warnings).toBe("");
});

test("it warns of a requirement that nothing uses, and of owners who cannot read", () => {
  const { warnings } = findings(
    { approvals: { ...POLICY.approvals, owners: { codeowners: true } } },
    { lee: CAST.dana },
  );
  expect(warnings).toMatch(/^approvals.owners: nothing in the policy requires this.*\n.*lee may not read/);
});
