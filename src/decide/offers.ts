import type { Identity } from "../policy/identity.ts";
import { checkRuleOf, reviewRuleOf } from "../policy/naming.ts";
import { onSubject } from "./case.ts";
import { checkFactsOf } from "./checks.ts";
import { isUnmet } from "./conditions.ts";
import type { Evaluation } from "./evaluate.ts";
import { judgeEvidence, type Need } from "./evidence.ts";
import { objectionsTo, stands } from "./objections.ts";
import { couldReview, reviewStateOf } from "./reviews.ts";

/** The work that would bring one request nearer to landing. */

/** Nothing is worth running for a change that needs a new revision whatever the result. */
const isWorthWork = ({ conditions, overridden }: Evaluation): boolean =>
  !overridden &&
  conditions.every(
    ({ name, status }) => status !== "failed" || !/^gate\.(builder|source|base|scope|limits)$/.test(name),
  );

export function checksWanted(evaluation: Evaluation): (Need & { check: string })[] {
  if (evaluation.ready || !isWorthWork(evaluation)) return [];
  return evaluation.conditions.filter(isUnmet).flatMap(({ name: check }) => {
    const rule = checkRuleOf(evaluation.authority.policy, check);
    const outcome = rule && judgeEvidence(checkFactsOf(evaluation, check, rule));
    return outcome && "need" in outcome && outcome.need ? { ...outcome.need, check } : [];
  });
}

export interface ReviewWanted {
  review: string;
  attempt: number;
  /** How many reviewers may work on it at once. */
  seats: number;
}

/** The reviews in which this identity's verdict could count, and is still needed. */
export function reviewsWanted(evaluation: Evaluation, reviewer: Identity): ReviewWanted[] {
  const { authority, dossier, conditions, authors } = evaluation;
  if (evaluation.ready || authors.has(reviewer.name) || !isWorthWork(evaluation)) return [];
  const checksPassed = conditions.every(({ kind, status }) => kind !== "check" || status === "passed");
  const standing = objectionsTo(evaluation)
    .filter(stands)
    .map(({ verdict }) => verdict);
  const here = onSubject(evaluation, standing);
  const carried = standing.filter((verdict) => !here.includes(verdict));
  // A round that changed nothing cannot lift what was said of the last one.
  if (carried.some(({ objection }) => objection?.fingerprint === dossier.fingerprint)) return [];

  return Object.keys(authority.policy.reviews).flatMap((review) => {
    const rule = reviewRuleOf(authority.policy, review);
    if (!rule || !couldReview(evaluation, rule, reviewer) || (rule.after_checks && !checksPassed)) return [];
    const { missing, spent, exhausted, answered } = reviewStateOf(evaluation, review, rule);
    if (exhausted || answered.has(reviewer.name)) return [];
    // Only its own reviewer can resolve an objection, so it is asked even when others would do, or none is required.
    const isObjector = carried.some(({ signer, payload }) => signer === reviewer.name && payload.review === review);
    const objectors = new Set(here.filter(({ payload }) => payload.review === review).map(({ signer }) => signer));
    const needed = evaluation.demands.requirements.has(review) ? missing - objectors.size : 0;
    const seats = isObjector ? Infinity : needed;
    return seats > 0 ? { review, attempt: spent + 1, seats } : [];
  });
}
