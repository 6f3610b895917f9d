import { sha256 } from "../digest.ts";
import type { Policy } from "./schema.ts";

const digests = new WeakMap<Policy, string>();

/** Comments, layout, the order of keys and spelt-out defaults do not change it. */
export function policyDigest(policy: Policy): string {
  const digest = digests.get(policy) ?? jsonDigest(policy);
  digests.set(policy, digest);
  return digest;
}

/** The digest of a JSON value, whatever order a file or a database gave its keys. */
export const jsonDigest = (value: unknown): string => sha256(JSON.stringify(value, sortKeys));

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
