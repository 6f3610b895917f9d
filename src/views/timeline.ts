import { short } from "../text.ts";
import type { Detail } from "./detail.ts";

/** `words` are the signer's own. */
export type Moment = [at: string, what: string, words?: string];

/** What has happened to a request, oldest first. */
export function timelineOf(detail: Detail): Moment[] {
  const on = ({ candidate_commit }: { candidate_commit: string }): string => short(candidate_commit);
  const { revisions, verdicts, evidence, approvals, waivers, overrides, controls, denials, promotion } = detail;
  const moments: Moment[] = [
    ...revisions.map(
      ({ at, signer, revision, payload }): Moment => [at, `${signer} proposed ${on(payload)} as revision ${revision}`],
    ),
    ...evidence.map(
      ({ at, signer, payload: { check, result, commit, attempt = 1 } }): Moment => [
        at,
        `${signer} ran ${check} on ${short(commit)}, attempt ${attempt}: ${result}`,
      ],
    ),
    ...verdicts.map(
      ({ at, signer, payload }): Moment => [
        at,
        `${signer} reviewed ${on(payload)} for ${payload.review}: ${payload.verdict}`,
      ],
    ),
    ...approvals.map(
      ({ at, signer, payload }): Moment => [at, `${signer} ${payload.decision} ${on(payload)}`, payload.comment],
    ),
    ...waivers.map(
      ({ at, signer, payload }): Moment => [
        at,
        `${signer} waived ${short(payload.record_id)} for ${on(payload)}`,
        payload.reason,
      ],
    ),
    ...overrides.map(
      ({ at, signer, payload }): Moment => [at, `${signer} signed an OVERRIDE for ${on(payload)}`, payload.reason],
    ),
    ...controls.map(({ at, signer, payload }): Moment => [at, `${signer} ordered ${payload.action}`, payload.reason]),
    ...denials.map(({ at, identity, code, reason }): Moment => [at, `${identity} was refused (${code}): ${reason}`]),
  ];
  if (promotion) {
    moments.push([promotion.at, `the gate moved the target from ${short(promotion.from)} to ${short(promotion.to)}`]);
  }
  return moments.sort(([a], [b]) => Date.parse(a) - Date.parse(b));
}
