import type { Oid } from "../change/types.ts";
import type { Ejection, Noted, Notes, Sighting } from "../decide/facts.ts";
import { sha256 } from "../digest.ts";
import type { Side } from "../home/gate-keys.ts";
import type { Identity } from "../policy/identity.ts";
import type { Policy } from "../policy/schema.ts";
import { idOf, peek } from "../records/envelope.ts";
import type { Kind } from "../records/schemas.ts";
import type { Head, Statement } from "../records/statements.ts";
import type { Job } from "../views/jobs.ts";

interface OfRequest {
  repository: string;
  request_id: string;
}

interface OfRevision extends OfRequest {
  /** The id of the proposal. */
  proposal: string;
}

interface InForce {
  /** The process that read it. */
  by: Side;
  digest: string;
  /** The commit that the home had checked out, if it is a git repository. */
  home_commit?: Oid;
}

export interface Trouble {
  code: "remote_unavailable" | "push_refused" | "frozen" | "config_invalid" | "storage_unavailable" | "internal_error";
  reason: string;
  remedy: string;
}

/** What the gate journals in its own words, unsigned. None of it can permit a landing. */
interface Events {
  denial: Partial<OfRequest> & {
    identity: string;
    record: string;
    record_kind: Kind;
    candidate?: Oid;
    code: string;
    reason: string;
    contacted_remote: boolean;
  };
  policy: InForce & { repository: string; policy: Policy };
  keys: InForce & { identities: Identity[] };
  sighting: OfRevision & { sighting: Sighting };
  /** What keeps the promoter from a repository. Null once that has passed. */
  trouble: { repository: string; trouble: Trouble | null };
  /** An intent that has not landed. Unless `certain`, its push may still be on its way. */
  abandonment: {
    repository: string;
    intent: string;
    from: Oid;
    request_ids: string[];
    reason: string;
    certain: boolean;
  };
  /** A chain of queue commits, offered for testing. `attempts` has each check that it must pass. */
  run: {
    repository: string;
    onto: Oid;
    style: Policy["queue"]["style"];
    steps: { request_id: string; ticket: string; commit: Oid }[];
    attempts: Record<string, number>;
  };
  /** Runs that the queue no longer needs to remember, by their place in the journal. */
  runs_retired: { repository: string; runs: number[] };
  /** A change conflicts with one ahead of it in line, and waits for that one's fate. */
  clash: OfRevision & { with: string; paths: string[] };
  ejection: OfRevision & Omit<Ejection, "seq">;
  /** A job was claimed, or its lease extended. */
  lease: { job: Job; holder: string };
  lapse: { job: Job; holder: string; cause: "expired" | "returned" | "stopped" };
}

type OwnStatement = "intent" | "receipt" | "move";

/** An entry before it has its place. */
export type Draft =
  | { [K in Kind]: { kind: K; jws: string; signer: string } & Notes[K] }[Kind]
  | { [K in OwnStatement]: { kind: K; jws: string } }[OwnStatement]
  | { [K in keyof Events]: { kind: K } & Events[K] }[keyof Events];

export interface Place {
  seq: number;
  at: string;
  /** The SHA-256 of the line before. */
  prev: string;
}

type Entries = { [K in Kind]: Noted<K> } & {
  [K in OwnStatement]: { kind: K; jws: string; id: string; kid: string; payload: Statement<K> };
} & { [K in keyof Events]: { kind: K } & Events[K] };

export type EntryKind = keyof Entries;
export type Entry<K extends EntryKind = EntryKind> = { [Each in K]: Place & Entries[Each] }[K];

export const GENESIS: Head = { seq: 0, hash: "0".repeat(64) };

/** One line of JSON. Its hash is the next line's `prev`, so an export is these lines as they are. */
export function seal(head: Head, draft: Draft, at: Date): { line: string; head: Head } {
  const place: Place = { seq: head.seq + 1, at: at.toISOString(), prev: head.hash };
  const line = JSON.stringify({ ...place, ...draft });
  return { line, head: { seq: place.seq, hash: sha256(line) } };
}

/** What is signed is always taken from the JWS itself, never from beside it. No signature is checked here. */
export function decode(line: string): Entry {
  const entry = JSON.parse(line);
  if (entry.jws === undefined) return entry;
  const { header, payload } = peek(entry.jws) as { header: { kid: string }; payload: unknown };
  return Object.assign(entry, { id: idOf(entry.jws), kid: header.kid, payload });
}

/** No two entries share one. Sending a record again, accepted or refused, therefore adds nothing. */
export function uniqueIdOf(draft: Draft): string | undefined {
  if (draft.kind === "denial") return `${draft.record} ${draft.code}`;
  return "jws" in draft ? idOf(draft.jws) : undefined;
}

export const ofKind = <K extends EntryKind>(entries: Iterable<Entry>, ...kinds: K[]): Entry<K>[] =>
  [...entries].filter((entry) => kinds.includes(entry.kind as K)) as unknown as Entry<K>[];
