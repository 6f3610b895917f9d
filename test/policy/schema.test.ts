import { expect, test } from "vitest";
import { policyDigest } from "../../src/policy/digest.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { POLICY, policyWith } from "./support.ts";

const refusals = (changes) =>
  (policySchema.safeParse({ ...POLICY, ...changes }).error?.issues ?? []).map(
    (i) => `${i.path.join(".")}: ${i.message}`,
  );
const group = (dependencies) => ({ sensitive: { ...POLICY.sensitive, groups: { dependencies } } });
const rule = (changes) => ({ name: "api", paths: ["/api/"], require: ["unit"], ...changes });
const lanes = (a, b) => ({ builders: { a: { refs: `refs/heads/${a}` }, b: { refs: `refs/heads/${b}` } } });
const reports = (path) => ({ checks: { unit: { runners: ["ci"], reports: [path] } } });

test.each([
  [{ require: ["unti", "correctness"] }, /^require.0: unknown requirement unti. Did you mean unit/],
  [{ require: ["correctness", "constructor"] }, /unknown requirement constructor/],
  [{ rules: [rule({ require: ["nope"] })] }, /^rules.0.require.0: unknown/],
  [group({ require: ["maintainers", "nope"] }), /^sensitive.groups.dependencies.require.1: unknown/],
  [{ reviews: { ...POLICY.reviews, unit: { reviewers: ["rita"] } } }, /^reviews.unit: .*one namespace/],
  [{ rules: [rule(), rule()] }, /^rules.1.name: two rules/],
  [{ require: [] }, /^require: holds no review or approval/],
  [{ require: ["unit"] }, /^require: holds no review or approval/],
  [{ sensitive: { require: ["correctness"] } }, /^sensitive.require: holds no approval/],
  [group({ require: [] }), /would apply to every builder/],
  [group({ builders: ["alex"] }), /no effect without require/],
  [{ approvals: { maintainers: {} } }, /nobody can give/],
  [{ builders: { alex: {} } }, /no way to propose/],
  [lanes("", "b/"), /^builders.a.refs: this lane holds the target/],
  [lanes("x/a/", "x/"), /^builders.a.refs: this lane overlaps that of b/],
  [lanes("x/", "x/"), /overlaps/],
  [lanes("a", "b/"), /ends in \//],
  [{ remote: "--upload-pack=x" }, /^remote: .*no leading -/],
  [reports("/tmp/junit.xml"), /inside the checkout/],
  [reports("out/../../junit.xml"), /inside the checkout/],
  [reports("C:\\junit.xml"), /inside the checkout/],
])("%j is refused", (changes, message) => expect(refusals(changes)).toEqual([expect.stringMatching(message)]));

test.each([
  lanes("alex/", "alex-2/"),
  group({ require: [], builders: ["alex"] }),
  reports("out/**/a..b.xml"),
  { require: ["maintainers"] },
  { builders: { bot: { pull_requests: true } } },
  { approvals: { maintainers: { codeowners: true } } },
  { remote: "git@example.com:acme/shop.git" },
  { remote: "ssh://git@example.com:2222/acme/shop@2.git" },
  { remote: "http://[::1]:3000/acme/@shop.git" },
  { remote: "/srv/a@b/shop.git" },
])("%j is valid", (changes) => expect(refusals(changes)).toEqual([]));

test.each([
  "https://bot:hunter2@example.com/a.git",
  "https://bot:hunter2/x@example.com/a.git",
  "HTTPS://hunter2@example.com/a.git",
  "https://example.com/a.git?token=hunter2",
  "ssh://git:hunter2@example.com/a.git",
  "git:hunter2@example.com:a.git",
])("the credential in %s is refused and not repeated", (address) => {
  for (const changes of [{ remote: address }, { forge: { kind: "gitea", api: address } }]) {
    expect(refusals(changes).join()).toContain("would reach the journal");
    expect(refusals(changes).join()).not.toContain("hunter2");
  }
});

test("a policy and its digest survive the journal, in any order of keys", () => {
  const policy = policyWith({ rules: [rule()], ...group({ except: ["/examples/"] }) });
  const stored = Object.fromEntries(Object.entries(JSON.parse(JSON.stringify(policy))).reverse());
  expect(policySchema.parse(stored)).toStrictEqual(policy);
  expect(policyDigest(stored)).toBe(policyDigest(policy));
  expect(policyDigest(policyWith())).not.toBe(policyDigest(policy));
});
