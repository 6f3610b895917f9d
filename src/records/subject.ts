import type { Subject } from "./schemas.ts";

export function subjectOf({ repository, request_id, base_commit, candidate_commit, target_ref }: Subject): Subject {
  return { repository, request_id, base_commit, candidate_commit, target_ref };
}

export const sameSubject = (a: Subject, b: Subject): boolean =>
  a.candidate_commit === b.candidate_commit &&
  a.base_commit === b.base_commit &&
  a.request_id === b.request_id &&
  a.repository === b.repository &&
  a.target_ref === b.target_ref;
