import { isSevere, type Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import type { Detail } from "../views/detail.ts";
import type { Earlier } from "./packet.ts";

/**
 * What a reviewer is told of the past. It has nothing that was said of this revision, even where the gate would show
 * it: one identity may give two reviews, and neither pass is to be anchored by the other.
 */
export function earlierFindings(detail: Detail, subject: Subject, reviewer: string): Earlier[] {
  const { verdicts, objections, revisions } = detail;
  const here = verdicts.flatMap(({ id, signer, payload }): Earlier[] => {
    const { findings } = payload;
    if (findings.length === 0 || sameSubject(payload, subject)) return [];
    const revision = revisions.findLast((each) => sameSubject(each.payload, payload))?.revision;
    const yours = signer === reviewer && findings.some(isSevere) ? id : undefined;
    return [{ reviewer: signer, on: `revision ${revision}`, findings, yours }];
  });
  const elsewhere = objections
    .filter(({ signer, request_id }) => signer === reviewer && request_id !== subject.request_id)
    .map(({ id, request_id, findings }) => ({ reviewer, on: `request ${request_id}`, findings, yours: id }));
  return [...here, ...elsewhere];
}
