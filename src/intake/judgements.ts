import type { Change, LineRange } from "../change/types.ts";
import { rejectionsOf } from "../decide/approvals.ts";
import { caseOf, mayApprove } from "../decide/case.ts";
import type { Authority, Proposal } from "../decide/facts.ts";
import { objectionsTo } from "../decide/objections.ts";
import { authorsOf } from "../decide/standing.ts";
import { filesInQuestion, objectionOf } from "../decide/verdict-rule.ts";
import { GateError } from "../errors.ts";
import { changedLines } from "../git/changes.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { History } from "../ledger/history.ts";
import { absentFrom, mirrorWith } from "../ledger/materialise.ts";
import { isListed } from "../policy/keyring.ts";
import { reviewRuleOf } from "../policy/naming.ts";
import type { Policy } from "../policy/schema.ts";
import { sameSubject } from "../records/subject.ts";
import { short } from "../text.ts";
import { type Admit, type Arrival, assertOpen, assertStored, knownRequest, noSuchRequest, permit } from "./arrival.ts";

/** The records that judge a subject: verdicts, approvals, waivers and overrides. */

type Judgement = Arrival<"verdict" | "approval" | "waiver" | "override">;

export const selfReview = (signer: string, request: string): GateError =>
  new GateError(
    "self_review",
    `${signer} is an author of ${request}, or of an identical change.`,
    "Someone who did not write it has to judge it.",
  );

function mismatch({ record }: Judgement, { proposal: { payload } }: History): GateError {
  const show = ({ base_commit, candidate_commit, target_ref }: typeof record.payload | typeof payload): string =>
    `${short(base_commit)}..${short(candidate_commit)} for ${target_ref}`;
  return new GateError(
    "subject_mismatch",
    `The ${record.kind} is for ${show(record.payload)}, but ${payload.request_id} now proposes ${show(payload)}.`,
    `Judge the current revision. To see it, run: gate show ${payload.request_id}`,
  );
}

/** The revision that a record is about. What blocks is taken for any revision; what a person permits, for the current one. */
async function revisionOf(arrival: Judgement, authority: Authority, which: "any" | "current"): Promise<Proposal> {
  const { record, reading } = arrival;
  const history = await knownRequest(arrival, record.payload);
  const revision = history.proposals.findLast(({ payload }) => sameSubject(payload, record.payload));
  const { fingerprint } = revision ?? history.proposal;
  const twins = ofKind(await reading.topics([topic.change(record.payload.repository, fingerprint)]), "proposal");
  if (authorsOf(authority, { proposals: history.proposals, twins }).has(record.signer)) {
    throw selfReview(record.signer, record.payload.request_id);
  }
  if (!revision || (which === "current" && revision !== history.proposal)) throw mismatch(arrival, history);
  if (which === "current") assertOpen(history);
  return revision;
}

function permitApprover(arrival: Judgement, deed: string): Promise<Authority> {
  const { ledger, record, identity } = arrival;
  return permit(arrival, { repository: record.payload.repository, role: "approver", deed }, async (authority) =>
    mayApprove(authority, (await ledger.board.find(record.payload))?.dossier.sighting.owners, identity),
  );
}

/** The commits of an old revision may be gone for good. Its files then count as changed on every line. */
async function linesInQuestion(
  { ledger, record: { payload } }: Arrival<"verdict">,
  policy: Policy,
  change: Change,
): Promise<Map<string, LineRange[]>> {
  const lines = new Map<string, LineRange[]>();
  const files = filesInQuestion(payload.findings, change.files);
  if (files.length === 0) return lines;
  const commits = [change.base, change.candidate];
  const mirror = await mirrorWith(ledger, payload.repository, policy, commits);
  if ((await absentFrom(mirror, commits)).size > 0) return lines;
  for (const file of files) lines.set(file.path, await changedLines(mirror, file));
  return lines;
}

export const admitVerdict: Admit<"verdict"> = async (arrival) => {
  const { record, identity } = arrival;
  const { repository, review, findings, artifacts } = record.payload;
  const authority = await permit(
    arrival,
    { repository, role: "reviewer", deed: `give the review ${review}` },
    ({ policy }) => isListed(reviewRuleOf(policy, review)?.reviewers ?? [], identity),
  );
  const { change, fingerprint } = await revisionOf(arrival, authority, "any");
  await assertStored(arrival, artifacts);

  const lines = await linesInQuestion(arrival, authority.policy, change);
  const objection = objectionOf(findings, { files: change.files, changedLines: lines }, fingerprint);
  return { notes: { objection, changed_lines: lines.size ? [...lines] : undefined } };
};

export const admitApproval: Admit<"approval"> = async (arrival) => {
  const authority = await permitApprover(arrival, "approve or reject");
  const { fingerprint } = await revisionOf(
    arrival,
    authority,
    arrival.record.payload.decision === "rejected" ? "any" : "current",
  );
  return { notes: { fingerprint } };
};

export const admitWaiver: Admit<"waiver"> = async (arrival) => {
  const { ledger, record } = arrival;
  const { record_id, request_id } = record.payload;
  const authority = await permitApprover(arrival, "waive");
  await revisionOf(arrival, authority, "current");
  // What is waived may have come through another replica a moment ago.
  await ledger.journal.catchUp();
  const file = await ledger.board.find(record.payload);
  if (!file) throw noSuchRequest(record.payload);
  const c = caseOf(authority, file.dossier);
  const rejection = rejectionsOf(c).find((raised) => raised.rejection.id === record_id)?.rejection;
  if (rejection?.signer === record.signer) {
    throw new GateError(
      "not_permitted",
      `${record.signer} cannot waive their own rejection.`,
      `To change your mind, run: gate approve ${request_id}`,
    );
  }
  if (rejection || objectionsTo(c).some(({ verdict }) => verdict.id === record_id)) return { notes: {} };
  throw new GateError(
    "not_found",
    `No objection or rejection ${short(record_id)} bears on ${request_id}.`,
    `To see those that do, run: gate show ${request_id}`,
  );
};

export const admitOverride: Admit<"override"> = async (arrival) => {
  const { record, identity } = arrival;
  const { repository } = record.payload;
  const authority = await permit(arrival, { repository, role: "approver", deed: "sign an override" }, ({ policy }) =>
    isListed(policy.override?.signers ?? [], identity),
  );
  await revisionOf(arrival, authority, "current");
  return { notes: {} };
};
