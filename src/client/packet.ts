import { GateError } from "../errors.ts";
import type { Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import { earlierFindings } from "../review/history.ts";
import { type Packet, type PacketFacts, packetOf } from "../review/packet.ts";
import { short } from "../text.ts";
import type { Criteria } from "../views/criteria.ts";
import type { Detail } from "../views/detail.ts";
import { loadChange } from "./change.ts";
import type { GateClient } from "./client.ts";

/** One review of one subject. A review job is one. */
export type Assignment = Subject & { requirement: string };

export const criteriaFor = (client: GateClient, repository: string): Promise<Criteria> =>
  client.json({ path: `/v1/repositories/${encodeURIComponent(repository)}/criteria` });

function revisionIn({ revisions }: Detail, subject: Subject): Detail["revisions"][number] {
  const revision = revisions.findLast(({ payload }) => sameSubject(payload, subject));
  if (revision) return revision;
  const problem = `${subject.request_id} has no revision at ${short(subject.candidate_commit)}.`;
  throw new GateError("subject_mismatch", problem, `To see its revisions, run: gate show ${subject.request_id}`);
}

/** The part of a packet that comes from a request's records. */
export function recordedFacts(
  detail: Detail,
  job: Assignment,
  reviewer: string,
): Omit<PacketFacts, "criteria" | "change" | "hasSnapshot"> {
  return {
    review: job.requirement,
    proposal: revisionIn(detail, job).payload,
    task: detail.task?.payload,
    evidence: detail.evidence.map(({ payload }) => payload).filter(({ commit }) => commit === job.candidate_commit),
    earlier: earlierFindings(detail, job, reviewer),
  };
}

/** The caller's packet for a review, without a snapshot. It needs neither git nor a clone. */
export async function fetchPacket(client: GateClient, job: Assignment): Promise<Packet> {
  const [me, detail, criteria] = await Promise.all([
    client.me(),
    client.detail(job),
    criteriaFor(client, job.repository),
  ]);
  const change = await loadChange(client, { ...job, revision: revisionIn(detail, job).revision });
  return packetOf({ ...recordedFacts(detail, job, me.name), criteria, change, hasSnapshot: false });
}
