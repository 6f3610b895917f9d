import type { Change, LineRange, Oid, Position } from "../change/types.ts";
import type { Ownership } from "../policy/codeowners.ts";
import type { Keyring } from "../policy/keyring.ts";
import type { Policy } from "../policy/schema.ts";
import type { Received } from "../records/envelope.ts";
import type { Role } from "../records/fields.ts";

/** What was last seen of a revision outside the journal: on the remote, in the mirror, among the artifacts. */
export interface Sighting {
  /** The tip of the source ref, or null when there is no such ref. */
  source: Oid | null;
  position: Position;
  /** Why git refused the candidate's objects. */
  invalid?: string;
  /** From CODEOWNERS at the target's tip, when the policy asks for owners. */
  owners?: Ownership[];
  /** Artifacts that are gone, or no longer have their digest. */
  lost?: string[];
  /** Why the promoter will not land what the journal shows as ready. */
  doubt?: string;
}

/** A path, and the blob that a change leaves there. */
export type Result = [path: string, blob: Oid];

/** The content that a verdict's blocking findings stand against. */
export interface Objection {
  /** The fingerprint of the change that was reviewed. */
  fingerprint: string;
  /** `result` is absent for a finding whose path is outside the change. */
  blocking: { finding: number; result?: Result }[];
  /** Every result of the change. Present only when a finding is outside it. */
  whole?: Result[];
}

/** The attempts at a check that a retry opened. The job for it carries `last`. */
export interface Opening {
  commit: Oid;
  first: number;
  last: number;
}

/**
 * What the gate worked out when a record arrived, and keeps beside it. What blocks is taken from here for good.
 * What permits is not: the promoter and the verifier work it out again.
 */
export interface Notes {
  /** `repeat`: its builder has proposed an identical change before, so it adds no author to that change. */
  proposal: { builder: string; change: Change; fingerprint: string; sighting: Sighting; repeat?: true };
  verdict: { objection?: Objection; changed_lines?: [path: string, ranges: LineRange[]][] };
  evidence: { failure?: true };
  approval: { fingerprint: string };
  control: { opens?: Opening };
  waiver: object;
  override: object;
  task: object;
  release: object;
}

export type Noted<K extends keyof Notes> = Received<K> & Notes[K];
export type Proposal = Noted<"proposal">;
export type Verdict = Noted<"verdict">;
export type Evidence = Noted<"evidence">;
export type Approval = Noted<"approval">;
export type Control = Noted<"control">;
export type Task = Noted<"task">;

/** The merge queue found that a change breaks a check. */
export interface Ejection {
  seq: number;
  check: string;
  /** The queue commit to which it was the only addition. */
  commit: Oid;
  records: string[];
  failed_tests: string[];
}

/** What a proposal claims, as far as it can be judged without asking the remote. */
export interface Claim {
  /** Every proposal for the request, in order. The last is `proposal`. */
  proposals: Omit<Proposal, keyof Notes["proposal"]>[];
  proposal: Omit<Proposal, keyof Notes["proposal"]>;
  task?: Task;
  /** How many requests took up the task before this one, and were not withdrawn. */
  earlierUses: number;
}

/** Everything that bears on the current revision of one request. */
export interface Dossier extends Claim {
  proposals: Proposal[];
  proposal: Proposal;
  change: Change;
  fingerprint: string;
  sighting: Sighting;
  /** A changed file that is missing here counts as changed on every line. */
  changedLines: ReadonlyMap<string, LineRange[]>;
  /** Each builder's first proposal of an identical change, under any request. */
  twins: Proposal[];
  /** The request whose candidate is this one's base. It is open, or has `landed` since the sighting was made. */
  parent?: { request_id: string; landed: boolean };
  /** The request under which this candidate was promoted before. */
  promotedAs?: string;
  /** On any revision of this request, and objections elsewhere that may share its content. */
  verdicts: Verdict[];
  /** On any revision of this request, and rejections of an identical change. */
  approvals: Approval[];
  waivers: Noted<"waiver">[];
  overrides: Noted<"override">[];
  retries: Control[];
  /** For the candidate and for the base. */
  evidence: Evidence[];
  /** Review jobs for this revision that ran out of time, or that an operator stopped. */
  lapses: { review: string; holder: string; seq: number; stopped: boolean }[];
  ejection?: Ejection;
  /** The ticket of a change ahead of this one in the queue, with which it conflicts. */
  clash?: { with: string; paths: string[] };
}

export interface Suspensions {
  identities: ReadonlySet<string>;
  roles: ReadonlySet<Role>;
}

/** Who and what is in force. */
export interface Authority {
  policy: Policy;
  keyring: Keyring;
  suspended: Suspensions;
  /** The ids of records whose signature did not verify. They permit nothing. */
  unverified?: ReadonlySet<string>;
}
