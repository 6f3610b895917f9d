import { type Evaluation, evaluate, outlookOf } from "../decide/evaluate.ts";
import type { Verdict } from "../decide/facts.ts";
import { objectionsTo, stands } from "../decide/objections.ts";
import { distinctSigners } from "../decide/standing.ts";

const unobjecting = (verdict: Verdict): Verdict => ({
  ...verdict,
  objection: undefined,
  payload: { ...verdict.payload, findings: [] },
});

/**
 * The reviewer whose objections alone hold a revision back, if there is one. The evaluator is asked again, as if that
 * reviewer had found nothing.
 */
export function soleObstacleOf(evaluation: Evaluation): { reviewer: string; needs_person: boolean } | undefined {
  const { authority, dossier } = evaluation;
  const [reviewer, ...others] = distinctSigners(
    objectionsTo(evaluation)
      .filter(stands)
      .map(({ verdict }) => verdict),
  );
  if (reviewer === undefined || others.length > 0 || evaluation.ready) return undefined;
  const verdicts = dossier.verdicts.map((verdict) => (verdict.signer === reviewer ? unobjecting(verdict) : verdict));
  const { waiting_on } = outlookOf(evaluate(authority, { ...dossier, verdicts }).conditions);
  return waiting_on.every((role) => role === "approver")
    ? { reviewer, needs_person: waiting_on.length > 0 }
    : undefined;
}
