import { GateError, isRefusalCode } from "../errors.ts";
import { type Draft, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { idOf, type Received } from "../records/envelope.ts";
import { type Claims, claimsOf } from "../records/oidc.ts";
import type { Kind } from "../records/schemas.ts";
import { parseRecord } from "../records/verify.ts";
import type { Admit, Arrival } from "./arrival.ts";
import { assertForUs, assertIssuedNow, assertRecent, authenticate } from "./authenticate.ts";
import { admitControl } from "./control.ts";
import { admitEvidence } from "./evidence.ts";
import { admitApproval, admitOverride, admitVerdict, admitWaiver } from "./judgements.ts";
import { admitProposal } from "./proposal.ts";
import { admitRelease } from "./release.ts";
import { admitTask } from "./task.ts";

const ADMIT: { [K in Kind]: Admit<K> } = {
  proposal: admitProposal,
  verdict: admitVerdict,
  evidence: admitEvidence,
  approval: admitApproval,
  waiver: admitWaiver,
  override: admitOverride,
  task: admitTask,
  control: admitControl,
  release: admitRelease,
};

const isRefusal = (error: unknown): error is GateError =>
  error instanceof GateError && isRefusalCode(error.code) && error.code !== "storage_unavailable";

function denialOf({ kind, id, signer, payload }: Received, { code, message }: GateError, contacted = false): Draft {
  const about: { repository?: string; request_id?: string; candidate_commit?: string; commit?: string; aud: string } =
    payload;
  const { repository, request_id, commit, candidate_commit: candidate = commit } = about;
  return {
    kind: "denial",
    identity: signer,
    record: id,
    record_kind: kind,
    repository,
    request_id,
    candidate,
    code,
    reason: message,
    contacted_remote: contacted,
  };
}

/**
 * Whether this record has been accepted already. If not, its OIDC token must be live and unused. A token is bound to
 * one payload, so any earlier use is among that commit's evidence.
 */
async function isRepeat(reader: Reader, { id, payload }: Received<"evidence">, claims: Claims): Promise<boolean> {
  const earlier = ofKind(await reader.topics([topic.evidence(payload.repository, payload.commit)]), "evidence");
  if (earlier.some((each) => each.id === id)) return true;
  assertIssuedNow(claims, "record_expired");
  const uses = earlier.map(claimsOf).filter((used) => used?.iss === claims.iss);
  if (typeof claims.jti === "string" && !uses.some((used) => used?.jti === claims.jti)) return false;
  throw new GateError("token_invalid", "The OIDC token has been used, or has no jti.", "Ask the issuer for a new one.");
}

/**
 * Verifies a record, judges it, and journals it or its denial. When this returns, the record is durable.
 * Nothing is written, and `charge` is not called, until the signature has proved to be from a known key.
 */
export async function receive<K extends Kind>(
  ledger: Ledger,
  kind: K,
  jws: string,
  charge: (identity: string) => void,
): Promise<{ id: string; created: boolean }> {
  const parsed = parseRecord(kind, jws);
  const config = await ledger.configs.current();
  const holder = await authenticate(config.keyring, parsed);
  const { identity } = holder;
  charge(identity.name);

  const id = idOf(jws);
  const work: Arrival<K>["work"] = {};
  let refusal: GateError | undefined;
  const outcome = await ledger.journal.decide(async (reading) => {
    const record = {
      ...parsed,
      kind,
      id,
      signer: identity.name,
      seq: ledger.journal.head.seq + 1,
      at: new Date().toISOString(),
    };
    const draft = { kind, signer: identity.name, jws };
    refusal = undefined;
    // A token that is spent proves nothing about who sent it, so its refusal is not journaled.
    if ("token" in holder && (await isRepeat(reading, record as Received<"evidence">, holder.token.claims))) return [];
    try {
      assertForUs(ledger.id, holder, parsed.payload);
      assertRecent(parsed.payload);
      const { notes, also = [] } = await ADMIT[kind]({ ledger, config, record, identity, reading, work });
      return [{ ...draft, ...notes } as Draft, ...also];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // A record that was accepted once stays accepted, whatever would be said of it now.
      if (await ledger.journal.has(id)) return [];
      refusal = error;
      return [denialOf(record as Received, error, work.contactedRemote)];
    }
  });
  if (refusal) throw refusal;
  return { id, created: outcome === "appended" };
}
