import { onSubject } from "../decide/case.ts";
import type { Evaluation } from "../decide/evaluate.ts";
import { reviewsWanted } from "../decide/offers.ts";
import { couldReview, reviewStateOf } from "../decide/reviews.ts";
import { distinctSigners } from "../decide/standing.ts";
import { isComplete } from "../decide/verdict-rule.ts";
import { reviewRuleOf } from "../policy/naming.ts";
import type { Answer } from "../views/findings.ts";

/** Who has answered on a revision, and who has not. */

function answersTo(evaluation: Evaluation, review: string, isLive: boolean): Answer[] {
  const { authority, dossier, demands } = evaluation;
  const rule = reviewRuleOf(authority.policy, review);
  const given = onSubject(evaluation, dossier.verdicts).filter(({ payload }) => payload.review === review);
  const complete = given.filter(({ payload }) => isComplete(payload));
  const able = rule
    ? authority.keyring.listed(rule.reviewers, "reviewer").filter((i) => couldReview(evaluation, rule, i))
    : [];
  const isRequired = demands.requirements.has(review);
  const isShort =
    rule !== undefined &&
    isRequired &&
    distinctSigners(complete).length < rule.count &&
    !reviewStateOf(evaluation, review, rule).exhausted;
  const awaited = able
    .filter((identity) => isLive && (isShort || reviewsWanted(evaluation, identity).some((w) => w.review === review)))
    .map(({ name }) => name);
  const reviewers = new Set([...distinctSigners(given), ...(isRequired ? able.map(({ name }) => name) : awaited)]);

  return [...reviewers].sort().map((reviewer): Answer => {
    const own = complete.filter(({ signer }) => signer === reviewer);
    const verdict = own.findLast(({ objection }) => objection) ?? own.at(-1);
    if (verdict) {
      const answer = verdict.objection ? "objected" : "approved";
      return {
        review,
        reviewer,
        answer,
        awaited: false,
        verdict: verdict.id,
        model: verdict.payload.execution?.model_observed,
      };
    }
    const unfinished = given.findLast(({ signer }) => signer === reviewer);
    const lapse = dossier.lapses.findLast((each) => each.review === review && each.holder === reviewer);
    return {
      review,
      reviewer,
      answer: unfinished || lapse ? "incomplete" : "none",
      awaited: awaited.includes(reviewer),
      verdict: unfinished?.id,
      stop_cause: unfinished?.payload.execution?.stop_cause ?? (lapse && (lapse.stopped ? "stopped" : "lease expired")),
    };
  });
}

/** Nobody is awaited unless the revision `isLive`: the current one of an open request. */
export function attendanceOf(evaluation: Evaluation, isLive: boolean): Answer[] {
  const given = onSubject(evaluation, evaluation.dossier.verdicts).map(({ payload }) => payload.review);
  const reviews = new Set([...Object.keys(evaluation.authority.policy.reviews), ...given]);
  return [...reviews].flatMap((review) => answersTo(evaluation, review, isLive));
}
