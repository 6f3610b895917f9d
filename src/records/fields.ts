import * as z from "zod";

export const name = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/,
    "must be 1 to 100 letters, digits, '.', '_' or '-', and start with a letter or digit",
  )
  .refine((value) => !value.startsWith("gate."), "the prefix gate. is the gate's own");

export const commit = z.string().regex(/^[0-9a-f]{40}$/, "must be a full commit id: 40 lower-case hex digits");

export const digest = z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256 digest: 64 lower-case hex digits");

/** What `git check-ref-format` forbids. It also keeps a ref from being read as a refspec or a pattern. */
const FORBIDDEN_IN_REF = /[\p{Cc}\p{Cs} ~^:?*[\\]|\.\.|@\{|\/\/|\/\.|\.lock(\/|$)|[./]$/u;

export const isRef = (value: string): boolean => value.startsWith("refs/") && !FORBIDDEN_IN_REF.test(value);

export const ref = z.string().max(1000).refine(isRef, "must be a full ref name, such as refs/heads/main");

/** Seconds since 1970, up to the year 9999. */
export const seconds = z.int().min(0).max(253_402_300_799);

export const line = z.string().min(1).max(1000);

export const prose = z.string().max(65_536);

export const ROLES = ["builder", "reviewer", "runner", "approver", "operator", "releaser", "reader", "relay"] as const;
export const role = z.enum(ROLES);
export type Role = z.infer<typeof role>;
