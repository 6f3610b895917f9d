import { taskIdOf } from "../decide/claim.ts";
import type { Claim, Dossier, Proposal } from "../decide/facts.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import type { Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import { historyOf } from "./history.ts";

/** From the journal to the facts that the evaluator takes. */

export async function gatherClaim<P extends Claim["proposal"]>(
  reader: Reader,
  earlier: P[],
  proposal: P,
): Promise<Claim & { proposals: P[]; proposal: P }> {
  const proposals = [...earlier, proposal];
  const { repository, request_id } = proposal.payload;
  const id = taskIdOf({ proposals });
  if (id === undefined) return { proposals, proposal, earlierUses: 0 };
  const entries = await reader.topics([topic.task(repository, id)]);
  const users = [...new Set([...ofKind(entries, "proposal").map(({ payload }) => payload.request_id), request_id])];
  const before = await Promise.all(
    users.slice(0, users.indexOf(request_id)).map((user) => historyOf(reader, { repository, request_id: user })),
  );
  const earlierUses = before.filter((history) => history?.closing?.kind !== "control").length;
  return { proposals, proposal, task: ofKind(entries, "task")[0], earlierUses };
}

/** The request that landed this subject's base as its candidate, if it did so after entry `seq`. */
export async function parentLandedSince(
  reader: Reader,
  { repository, base_commit }: Subject,
  seq: number,
): Promise<string | undefined> {
  const receipts = ofKind(await reader.topics([topic.landed(repository, base_commit)]), "receipt");
  const landed = receipts.flatMap((receipt) => (receipt.seq > seq ? receipt.payload.changes : []));
  return landed.find(({ candidate_commit }) => candidate_commit === base_commit)?.request_id;
}

/** What a subject is stacked on, given that its base was off the target at entry `seenAt`. */
async function parentOf(reader: Reader, subject: Subject, seenAt: number): Promise<Dossier["parent"]> {
  const { repository, request_id, base_commit } = subject;
  const landed = await parentLandedSince(reader, subject, seenAt);
  if (landed) return { request_id: landed, landed: true };
  for (const { payload } of ofKind(await reader.topics([topic.commit(repository, base_commit)]), "proposal")) {
    const history = payload.request_id === request_id ? undefined : await historyOf(reader, payload);
    if (history && !history.closing && history.proposal.payload.candidate_commit === base_commit) {
      return { request_id: payload.request_id, landed: false };
    }
  }
  return undefined;
}

/** The other request under which this candidate has been promoted. */
export async function promotedAs(
  reader: Reader,
  { repository, request_id, candidate_commit }: Subject,
): Promise<string | undefined> {
  const entries = await reader.topics([topic.landed(repository, candidate_commit)]);
  const landed = ofKind(entries, "receipt").flatMap((receipt) => receipt.payload.changes);
  return landed.find((change) => change.candidate_commit === candidate_commit && change.request_id !== request_id)
    ?.request_id;
}

export async function gatherDossier(reader: Reader, earlier: Proposal[], proposal: Proposal): Promise<Dossier> {
  const { payload, change, fingerprint } = proposal;
  const { repository, base_commit, candidate_commit } = payload;
  const [claim, entries, promoted] = await Promise.all([
    gatherClaim(reader, earlier, proposal),
    reader.topics([
      topic.word(payload),
      topic.change(repository, fingerprint),
      topic.evidence(repository, candidate_commit),
      topic.evidence(repository, base_commit),
      ...new Set(change.files.map(({ newBlob }) => topic.content(repository, newBlob))),
    ]),
    promotedAs(reader, payload),
  ]);

  const verdicts = ofKind(entries, "verdict");
  const sameContent = new Set(claim.proposals.filter((p) => sameSubject(p.payload, payload)).map(({ id }) => id));
  const { sighting, seq: seenAt } =
    ofKind(entries, "sighting").findLast((entry) => entry.proposal === proposal.id) ?? proposal;
  return {
    ...claim,
    change,
    fingerprint,
    sighting,
    changedLines: new Map(verdicts.flatMap((v) => (sameSubject(v.payload, payload) ? (v.changed_lines ?? []) : []))),
    twins: ofKind(entries, "proposal"),
    parent: sighting.position.base === "astray" ? await parentOf(reader, payload, seenAt) : undefined,
    promotedAs: promoted,
    verdicts,
    approvals: ofKind(entries, "approval"),
    waivers: ofKind(entries, "waiver"),
    overrides: ofKind(entries, "override"),
    retries: ofKind(entries, "control"),
    evidence: ofKind(entries, "evidence"),
    lapses: ofKind(entries, "lapse").flatMap(({ job, holder, cause, seq }) =>
      job.kind === "review" && cause !== "returned" && sameSubject(job, payload)
        ? { review: job.requirement, holder, seq, stopped: cause === "stopped" }
        : [],
    ),
    ejection: ofKind(entries, "ejection").findLast((entry) => sameContent.has(entry.proposal)),
    clash: ofKind(entries, "clash").findLast((entry) => entry.proposal === proposal.id),
  };
}
