import type { CheckRule } from "../policy/schema.ts";
import { short, some } from "../text.ts";
import type { Unmet } from "../views/status.ts";
import type { Case } from "./case.ts";
import { type Judged, passed, unmet } from "./conditions.ts";
import { type CheckFacts, type CheckOutcome, evidenceFor, faultOf, judgeEvidence, ranTheCheck } from "./evidence.ts";
import type { Ejection } from "./facts.ts";
import { distinctSigners } from "./standing.ts";

const FAILED_TESTS_SHOWN = 50;

export function checkFactsOf(
  { authority, dossier, authors, demands }: Case,
  name: string,
  rule: CheckRule,
): CheckFacts {
  const { candidate_commit: commit, base_commit } = dossier.proposal.payload;
  const { evidence, retries, sighting } = dossier;
  const base = demands.sensitive.size === 0 ? base_commit : undefined;
  return { authority, name, rule, commit, evidence, retries, authors, lost: sighting.lost, base };
}

/** The queue's word against a change, until a retry opens another attempt. */
export function ejectionOf({ dossier: { ejection, retries } }: Pick<Case, "dossier">): Ejection | undefined {
  if (!ejection) return undefined;
  const isRetried = retries.some(({ seq, opens }) => seq > ejection.seq && opens?.commit === ejection.commit);
  return isRetried ? undefined : ejection;
}

function whyMissing(facts: CheckFacts, attempt: number): string {
  const sent = evidenceFor(facts).at(-1);
  if (attempt > 1) return `A retry asked for attempt ${attempt} on ${short(facts.commit)}, which has not reported.`;
  if (!sent) return `There is no evidence for ${short(facts.commit)}.`;
  const why = ranTheCheck(sent.payload, facts.rule)
    ? "its signer or its attempt does not count"
    : `it ran ${JSON.stringify(sent.payload.command ?? "no stated command")}, and the check runs ${JSON.stringify(facts.rule.run)}`;
  return `The evidence from ${sent.signer} for ${short(facts.commit)} is set aside: ${why}.`;
}

function describe(request: string, facts: CheckFacts, outcome: Exclude<CheckOutcome, { result: "passed" }>): Unmet {
  const { name, rule, commit, authority } = facts;
  const retry = `gate retry ${request} ${name}`;
  if (outcome.result === "missing") {
    const remedy = `Wait for ${some(rule.runners)} to run it on this exact commit (gate runner, or gate attest).`;
    return unmet(name, "check_missing", whyMissing(facts, outcome.need.attempt), remedy);
  }
  if (outcome.result === "lost") {
    const reason = `An artifact of the passing run is gone or altered: ${some((facts.lost ?? []).map(short))}.`;
    return unmet(name, "artifact_missing", reason, `Upload it again, or run the check again with: ${retry}`);
  }
  const { evidence, attempt, need } = outcome;
  const faults = new Set(evidence.map(({ signer, payload }) => `${faultOf(payload, rule) ?? "it failed"} (${signer})`));
  const who = attempt > authority.policy.limits.retries ? "only an operator can now run" : "run";
  const remedy = need
    ? `It may be excused once the base ${short(need.commit)} has been tested too. Otherwise fix it and propose again.`
    : `Fix it and propose again. If the failure was not the change's fault, ${who}: ${retry}`;
  return {
    ...unmet(name, "check_failed", `Attempt ${attempt} on ${short(commit)} failed: ${some(faults)}.`, remedy),
    records: evidence.map(({ id }) => id),
    failed_tests: [...new Set(evidence.flatMap(({ payload }) => payload.failed_tests ?? []))].slice(
      0,
      FAILED_TESTS_SHOWN,
    ),
  };
}

export function putOut({ dossier }: Case, name: string, { check, commit, records, failed_tests }: Ejection): Unmet {
  const { request_id, target_ref } = dossier.proposal.payload;
  const reason = `${check} failed in the merge queue on ${short(commit)}, where this change was the only addition.`;
  const remedy = `Rebase onto ${target_ref}, fix it and propose again. If the failure was not the change's fault, run (as an operator, once limits.retries is used up): gate retry ${request_id} ${check}`;
  return {
    ...unmet(name, "check_failed", reason, remedy),
    records,
    failed_tests: failed_tests.slice(0, FAILED_TESTS_SHOWN),
  };
}

export function judgeCheck(c: Case, name: string, rule: CheckRule): Judged {
  const ejection = ejectionOf(c);
  if (ejection?.check === name) return { condition: putOut(c, name, ejection), permits: [] };
  const facts = checkFactsOf(c, name, rule);
  const outcome = judgeEvidence(facts);
  if (outcome.result !== "passed") {
    return { condition: describe(c.dossier.proposal.payload.request_id, facts, outcome), permits: [] };
  }
  const { evidence, flaky, excused } = outcome;
  const condition = passed(name, {
    by: distinctSigners(evidence),
    ...(flaky && { flaky }),
    ...(excused && { excused }),
  });
  return { condition, permits: evidence };
}
