import { fingerprintOf } from "../change/fingerprint.ts";
import type { Proposal } from "../decide/facts.ts";
import { objectionOf } from "../decide/verdict-rule.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { historyOf } from "../ledger/history.ts";
import { jsonDigest } from "../policy/digest.ts";
import type { Role } from "../records/fields.ts";
import type { Kind, Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import { fault } from "./faults.ts";

/** What is judged once, when a record arrives, and which no later evaluation would look at again. */

export interface Arrival {
  /** The journal just before the record. */
  reader: Reader;
  /** What the signer's key then stood for. */
  roles: Role[];
  /** The most retries that any policy has yet allowed a repository. */
  retries: ReadonlyMap<string, number>;
}

async function revisionOf(reader: Reader, subject: Subject): Promise<Proposal> {
  const revision = (await historyOf(reader, subject))?.proposals.findLast((p) => sameSubject(p.payload, subject));
  if (!revision) throw fault(`It judges a revision of ${subject.request_id} that no one had proposed.`);
  return revision;
}

async function checkControl({ signer, payload, opens }: Entry<"control">, arrival: Arrival): Promise<void> {
  if (arrival.roles.includes("operator")) return;
  if (payload.action !== "withdraw" && payload.action !== "retry")
    throw fault(`${signer} was not an operator, and could not ${payload.action}.`);
  const proposal = (await historyOf(arrival.reader, payload))?.proposal;
  if (signer !== proposal?.builder && signer !== proposal?.signer)
    throw fault(`${signer} was neither an operator nor the builder of ${payload.request_id}.`);
  if (opens && !(opens.last <= 1 + (arrival.retries.get(payload.repository) ?? 0)))
    throw fault(`It opens attempt ${opens.last}, which only an operator could.`);
}

async function checkVerdict({ payload, objection, changed_lines }: Entry<"verdict">, reader: Reader): Promise<void> {
  if (payload.findings.length === 0 && !objection) return;
  const { change, fingerprint } = await revisionOf(reader, payload);
  const due = objectionOf(payload.findings, { files: change.files, changedLines: new Map(changed_lines) }, fingerprint);
  if (jsonDigest([due]) !== jsonDigest([objection])) throw fault("The objection noted beside it is not what it found.");
}

async function checkRelease({ payload: { repository, commit } }: Entry<"release">, arrival: Arrival): Promise<void> {
  if (!arrival.roles.includes("releaser")) throw fault("Its signer was not a releaser.");
  const receipts = ofKind(await arrival.reader.topics([topic.commit(repository, commit)]), "receipt");
  if (!receipts.some(({ payload }) => payload.to === commit))
    throw fault(`It releases ${commit}, to which the gate had never moved the target.`);
}

/** Notes decide which objections and rejections a later change meets, so each must follow from what was signed. */
export async function checkArrival(record: Entry<Kind>, arrival: Arrival): Promise<void> {
  if (arrival.roles.length === 0)
    throw fault(`It was taken in long after it was signed, or after that key of ${record.signer} had ceased to count.`);
  switch (record.kind) {
    case "control":
      return checkControl(record, arrival);
    case "verdict":
      return checkVerdict(record, arrival.reader);
    case "release":
      return checkRelease(record, arrival);
    case "approval":
      if (record.fingerprint === (await revisionOf(arrival.reader, record.payload)).fingerprint) return;
      throw fault("It is noted as being about another change than it is.");
    case "proposal":
      if (record.fingerprint === fingerprintOf(record.change.files)) return;
      throw fault("The fingerprint noted beside it is not that of its change.");
  }
}
