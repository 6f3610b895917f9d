import type { LineRange, Measure, Oid } from "../change/types.ts";
import type { Ownership } from "../policy/codeowners.ts";
import type { Policy } from "../policy/schema.ts";
import type { Condition } from "../views/status.ts";
import type { IssuerKey } from "./oidc.ts";

/** What the gate itself signs. docs/audit.md describes the same fields for other verifiers. */

export interface Head {
  seq: number;
  hash: string;
}

interface Claims {
  aud: string;
  iat: number;
  jti: string;
}

interface AboutTarget {
  repository: string;
  target_ref: string;
}

export interface IntendedChange {
  request_id: string;
  candidate_commit: Oid;
  /** The id of the proposal. */
  proposal: string;
  /** The candidate after a fast-forward, else the change's own queue commit. */
  commit: Oid;
  /** The ids of the records that permit it. */
  records: string[];
  /** How each requirement passed, and each block was lifted. Their artifacts had their digests. */
  conditions: Condition[];
  /** The facts that came from blobs, which a change pack does not hold. */
  measures: Measure[];
  changed_lines: [path: string, ranges: LineRange[]][];
  owners?: Ownership[];
  merged?: [path: string, blob: Oid][];
}

/** Journaled before the push. It has landed once `to` is the target's tip or an ancestor of it. */
export interface Intent extends AboutTarget {
  from: Oid;
  to: Oid;
  landing: "fast-forward" | Policy["queue"]["style"];
  changes: IntendedChange[];
  /** The ids of the evidence for `to`, when it is a queue commit. */
  records: string[];
  /** Checks on `to` whose failure `allow_base_failures` excused. */
  excused: string[];
  /** The keys, as the promoter itself fetched them, with which OIDC issuers vouched for evidence. */
  issuer_keys?: IssuerKey[];
  /** Digests of the policy, the key set and the change pack. */
  policy: string;
  keys: string;
  pack: string;
  head: Head;
}

export interface LandedChange {
  request_id: string;
  candidate_commit: Oid;
  commit: Oid;
  excused?: string[];
  overridden?: true;
}

export interface Receipt extends AboutTarget {
  intent: string;
  from: Oid;
  to: Oid;
  changes: LandedChange[];
}

/** The target was found at a commit that no intent explains. `adopted` is where the gate took over. */
export interface Move extends AboutTarget {
  move: "adopted" | "bypass" | "rewind";
  from: Oid | null;
  to: Oid;
  freezes: boolean;
}

export interface Statements {
  intent: Intent;
  receipt: Receipt;
  move: Move;
  head: Head;
}

export type Statement<S extends keyof Statements> = Statements[S] & Claims;
