import type { Identity } from "../policy/identity.ts";
import { isListed } from "../policy/keyring.ts";
import { reviewRuleOf } from "../policy/naming.ts";
import { sameSubject } from "../records/subject.ts";
import { onSubject } from "./case.ts";
import type { Evaluation } from "./evaluate.ts";
import type { Dossier } from "./facts.ts";
import { reviewStateOf } from "./reviews.ts";
import { isComplete } from "./verdict-rule.ts";

/** Whether a reviewer still owes a review of the current revision. An unfinished verdict does not pay it. */
export function owesReview(evaluation: Evaluation, reader: Identity): boolean {
  if (!reader.roles.includes("reviewer") || evaluation.authors.has(reader.name)) return false;
  const own = onSubject(evaluation, evaluation.dossier.verdicts).filter(
    ({ signer, payload }) => signer === reader.name && isComplete(payload),
  );
  return [...evaluation.demands.requirements.keys()].some((name) => {
    const rule = reviewRuleOf(evaluation.authority.policy, name);
    if (!rule || !isListed(rule.reviewers, reader) || own.some(({ payload }) => payload.review === name)) return false;
    // A person who is also an approver must see the findings to approve, once others have given the review.
    return !reader.roles.includes("approver") || reviewStateOf(evaluation, name, rule).missing > 0;
  });
}

/** The dossier as a reviewer who owes a review sees it: of others' verdicts, only those on earlier revisions. */
export function blindfold(dossier: Dossier, reader: Identity): Dossier {
  const current = dossier.proposal.payload;
  const verdicts = dossier.verdicts.filter(
    ({ signer, payload }) =>
      signer === reader.name || (payload.request_id === current.request_id && !sameSubject(payload, current)),
  );
  const hidden = new Set(dossier.verdicts.filter((verdict) => !verdicts.includes(verdict)).map(({ id }) => id));
  return { ...dossier, verdicts, waivers: dossier.waivers.filter(({ payload }) => !hidden.has(payload.record_id)) };
}
