import type { Oid } from "../change/types.ts";
import type { Head } from "../records/statements.ts";

/** Something that verified, and that an auditor must still be told of. */
export interface Notice {
  seq: number;
  at: string;
  kind: "override" | "excused" | "bypass" | "rewind" | "retarget" | "rollback";
  /** Null for what concerns the whole gate. */
  repository: string | null;
  detail: string;
}

/** Every commit that a real repository's target has gained since the gate took over. */
export interface Account {
  ref: string;
  tip: Oid;
  gated: number;
  override: number;
  bypass: Oid[];
  /** Those of `bypass` that come after all that the export knows of. */
  unrecorded: number;
  /** Changes whose blobs the repository lacks, such as a squashed branch's. Their facts stand as attested. */
  attested_only: number;
}

export interface TargetReport {
  repository: string;
  target_ref: string;
  adopted: Oid;
  tip: Oid;
  /** Landings, and the changes in them. */
  promotions: number;
  changes: number;
  account?: Account;
}

export interface Report {
  /** False when the export is sound, but a repository shows that something went round the gate. */
  verified: boolean;
  gate: string;
  head: Head & { signed_at: string };
  signatures: number;
  /** Promotions outside the period, of which only signature, pack and order were checked. */
  skipped: number;
  targets: TargetReport[];
  notices: Notice[];
}
