import type { Identity } from "../policy/identity.ts";
import { isListed } from "../policy/keyring.ts";
import { reviewRuleOf } from "../policy/naming.ts";
import type { ReviewRule } from "../policy/schema.ts";
import { plural, short, some } from "../text.ts";
import { type Case, onSubject, waiversOf } from "./case.ts";
import { type Judged, passed, unmet } from "./conditions.ts";
import type { Verdict } from "./facts.ts";
import { distinctSigners, isSuspended, voucherOf } from "./standing.ts";
import { blocks, isComplete, isFromPinnedModel } from "./verdict-rule.ts";

/** An author whose key file is gone may have been an agent of any family. */
function isOfOtherFamily({ authority, authors }: Case, { family }: Identity): boolean {
  if (family === undefined) return false;
  return [...authors].every((name) => {
    const author = authority.keyring.get(name);
    return (
      author !== undefined && (author.kind !== "agent" || (author.family !== undefined && author.family !== family))
    );
  });
}

/** Whether this identity's verdict could count towards the review. */
export const couldReview = (c: Case, rule: ReviewRule, identity: Identity): boolean =>
  isListed(rule.reviewers, identity) &&
  !c.authors.has(identity.name) &&
  !isSuspended(c.authority.suspended, identity.name, "reviewer") &&
  (!rule.other_family || isOfOtherFamily(c, identity));

function objects({ dossier }: Case, verdict: Verdict): boolean {
  const reviewed = { files: dossier.change.files, changedLines: dossier.changedLines };
  return verdict.objection !== undefined || verdict.payload.findings.some((finding) => blocks(finding, reviewed));
}

/** Why a verdict on this subject does not approve the review that it names. Nothing, when it does. */
function shortfallOf(c: Case, verdict: Verdict): string | undefined {
  const rule = reviewRuleOf(c.authority.policy, verdict.payload.review);
  const reviewer = rule && voucherOf(c.authority, verdict, "reviewer", rule.reviewers);
  if (!rule || !reviewer) return "no longer counts";
  if (!couldReview(c, rule, reviewer)) {
    return c.authors.has(reviewer.name) ? "is an author" : "is not of another model family";
  }
  if (!isComplete(verdict.payload)) return "did not finish";
  if (!isFromPinnedModel(verdict.payload, reviewer)) return "did not answer from its pinned model";
  return objects(c, verdict) && waiversOf(c, verdict.id).length === 0 ? "objects" : undefined;
}

export const approvingVerdicts = (c: Case): Verdict[] =>
  onSubject(c, c.dossier.verdicts).filter((verdict) => shortfallOf(c, verdict) === undefined);

const retriesOf = ({ dossier }: Case, review: string, since: number): { seq: number }[] =>
  dossier.retries.filter(
    ({ payload, seq }) => "requirement" in payload && payload.requirement === review && seq > since,
  );

export interface ReviewState {
  approving: Verdict[];
  /** How many more identities must approve. */
  missing: number;
  /** How many verdicts came back incomplete, and jobs ran out of time. */
  spent: number;
  exhausted: boolean;
  /** Who has had their say, or been stopped, since the last retry. Asking them again would be asking until they agree. */
  answered: Set<string>;
}

export function reviewStateOf(c: Case, name: string, rule: ReviewRule): ReviewState {
  const given = onSubject(c, c.dossier.verdicts).filter(({ payload }) => payload.review === name);
  const approving = given.filter((verdict) => shortfallOf(c, verdict) === undefined);
  const lapses = c.dossier.lapses.filter(({ review }) => review === name);
  const spent =
    given.filter(({ payload }) => !isComplete(payload)).length + lapses.filter(({ stopped }) => !stopped).length;
  const retries = retriesOf(c, name, onSubject(c, c.dossier.proposals)[0]?.seq ?? 0);
  const finished = given.filter((v) => isComplete(v.payload) && voucherOf(c.authority, v, "reviewer"));
  const done = [
    ...finished.map(({ signer, seq }) => ({ holder: signer, seq })),
    ...lapses.filter(({ stopped }) => stopped),
  ];
  const sinceRetry = done.filter(({ seq }) => seq > (retries.at(-1)?.seq ?? 0)).map(({ holder }) => holder);
  return {
    approving,
    missing: Math.max(0, rule.count - distinctSigners(approving).length),
    spent,
    exhausted: spent > c.authority.policy.limits.retries + retries.length,
    answered: new Set([...distinctSigners(approving), ...sinceRetry]),
  };
}

function remedyForMissing(
  c: Case,
  name: string,
  rule: ReviewRule,
  { approving, missing, answered }: ReviewState,
): string {
  const approvers = distinctSigners(approving);
  const able = c.authority.keyring
    .listed(rule.reviewers, "reviewer")
    .filter((identity) => couldReview(c, rule, identity) && !approvers.includes(identity.name));
  const awaited = able.map((identity) => identity.name).filter((reviewer) => !answered.has(reviewer));
  if (awaited.length >= missing) return `Wait for ${some(awaited)}. Verdicts on other commits do not count.`;
  if (able.length >= missing) {
    return `Those who could count have had their turn. To ask them again, run: gate retry ${c.dossier.proposal.payload.request_id} ${name}`;
  }
  const family = rule.other_family ? ", with a declared family other than the authors'" : "";
  return `Too few reviewers can count here${family}. An operator runs: gate policy check`;
}

export function judgeReview(c: Case, name: string, rule: ReviewRule): Judged {
  const state = reviewStateOf(c, name, rule);
  const { approving, missing, spent, exhausted } = state;
  const by = distinctSigners(approving);
  if (missing === 0) {
    return { condition: passed(name, { by }), permits: approving.flatMap((v) => [v, ...waiversOf(c, v.id)]) };
  }
  const { request_id, candidate_commit } = c.dossier.proposal.payload;
  const given = onSubject(c, c.dossier.verdicts).filter((v) => v.payload.review === name && !by.includes(v.signer));
  const remarks = new Map(given.map((verdict) => [verdict.signer, ` ${verdict.signer} ${shortfallOf(c, verdict)}.`]));
  if (exhausted) {
    const cause = given.findLast(({ payload }) => payload.execution?.stop_cause)?.payload.execution?.stop_cause;
    const reason = `The review was left unfinished ${plural(spent, "time")}${cause ? `, last by: ${cause}` : ""}.`;
    const remedy = `Mend what stops the reviewer, then run: gate retry ${request_id} ${name}`;
    return { condition: unmet(name, "review_incomplete", reason, remedy), permits: [] };
  }
  const reason = `${by.length} of ${rule.count} reviewers approved ${short(candidate_commit)}.${[...remarks.values()].join("")}`;
  return { condition: unmet(name, "review_missing", reason, remedyForMissing(c, name, rule, state)), permits: [] };
}
