import { GateError } from "../errors.ts";
import type { Subject } from "../records/schemas.ts";
import { subjectOf } from "../records/subject.ts";
import { short } from "../text.ts";
import type { Detail } from "../views/detail.ts";

/** The commits that a signer says it has looked at, whole or cut short. */
export interface Named {
  commit: string;
  base?: string;
}

export const isNamedBy = (subject: Subject, { commit, base = "" }: Named): boolean =>
  subject.candidate_commit.startsWith(commit) && subject.base_commit.startsWith(base);

/**
 * The one subject, among a request's revisions, that the signer can mean. A builder may propose one candidate on two
 * bases, or two candidates that start alike, and those are different changes.
 */
export function subjectNamed({ status, revisions }: Detail, named: Named): Subject {
  const matching = revisions.map(({ payload }) => payload).filter((subject) => isNamedBy(subject, named));
  const ranges = new Set(matching.map((subject) => `${subject.base_commit}..${subject.candidate_commit}`));
  if (ranges.size > 1) {
    throw new GateError(
      "subject_mismatch",
      `${named.commit} stands for more than one revision of ${status.request_id}:\n${[...ranges].join("\n")}`,
      "Nothing was signed. Name the one that you read, with --base SHA and --commit SHA",
    );
  }
  if (matching[0]) return subjectOf(matching[0]);
  throw notProposed(status, named);
}

export const notProposed = (current: Subject, { commit, base }: Named): GateError =>
  new GateError(
    "subject_mismatch",
    `${current.request_id} proposes ${short(current.candidate_commit)} on ${short(current.base_commit)}, not ${short(commit)}${base ? ` on ${short(base)}` : ""}.`,
    `Nothing was signed. To read what it proposes, run: gate show ${current.request_id} --diff`,
  );
