import { MODE, NO_OBJECT } from "../../src/change/types.ts";
import { identitySchema } from "../../src/policy/identity.ts";
import { Keyring } from "../../src/policy/keyring.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { generateKey, publicPart } from "../../src/records/signer.ts";

export const POLICY = {
  version: 1,
  remote: "/srv/git/shop.git",
  target: "refs/heads/main",
  builders: { alex: { refs: "refs/heads/agents/alex/" } },
  checks: { unit: { runners: ["ci"] } },
  reviews: { correctness: { reviewers: ["rita"] } },
  approvals: { maintainers: { approvers: ["dana"] } },
  require: ["unit", "correctness"],
  sensitive: { require: ["maintainers"] },
};

export const policyWith = (changes = {}) => policySchema.parse({ ...POLICY, ...changes });

export const newJwk = () => publicPart(generateKey());

export const keyFile = (changes = {}) => ({ kind: "agent", roles: ["builder"], keys: [{ jwk: newJwk() }], ...changes });

export const identity = (name, changes = {}) => ({ name, ...identitySchema.parse(keyFile(changes)) });

export const keyringOf = (cast) => new Keyring(Object.entries(cast).map(([name, changes]) => identity(name, changes)));

export const edit = (path, changes = {}) => ({
  path,
  oldMode: MODE.file,
  newMode: MODE.file,
  oldBlob: "a".repeat(40),
  newBlob: "b".repeat(40),
  content: "text",
  added: 1,
  removed: 1,
  ...changes,
});

export const deletion = (path) => edit(path, { newMode: MODE.absent, newBlob: NO_OBJECT });
