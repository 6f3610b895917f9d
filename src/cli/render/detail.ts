import { short } from "../../text.ts";
import type { Detail } from "../../views/detail.ts";
import { indented, type Line, quoted, section } from "../lines.ts";
import { blockLines, verdictLines } from "./findings.ts";
import { checklistOf, headingOf } from "./status.ts";

type Event = [at: string, what: string, words?: string];

function historyOf(detail: Detail): Event[] {
  const on = ({ candidate_commit }: { candidate_commit: string }): string => short(candidate_commit);
  const { revisions, verdicts, evidence, approvals, waivers, overrides, controls, denials, promotion } = detail;
  const events: Event[] = [
    ...revisions.map(
      ({ at, signer, revision, payload }): Event => [at, `${signer} proposed ${on(payload)} as revision ${revision}`],
    ),
    ...evidence.map(
      ({ at, signer, payload: { check, result, commit, attempt = 1 } }): Event => [
        at,
        `${signer} ran ${check} on ${short(commit)}, attempt ${attempt}: ${result}`,
      ],
    ),
    ...verdicts.map(
      ({ at, signer, payload }): Event => [
        at,
        `${signer} reviewed ${on(payload)} for ${payload.review}: ${payload.verdict}`,
      ],
    ),
    ...approvals.map(
      ({ at, signer, payload }): Event => [at, `${signer} ${payload.decision} ${on(payload)}`, payload.comment],
    ),
    ...waivers.map(
      ({ at, signer, payload }): Event => [
        at,
        `${signer} waived ${short(payload.record_id)} for ${on(payload)}`,
        payload.reason,
      ],
    ),
    ...overrides.map(
      ({ at, signer, payload }): Event => [at, `${signer} signed an OVERRIDE for ${on(payload)}`, payload.reason],
    ),
    ...controls.map(({ at, signer, payload }): Event => [at, `${signer} ordered ${payload.action}`, payload.reason]),
    ...denials.map(({ at, identity, code, reason }): Event => [at, `${identity} was refused (${code}): ${reason}`]),
  ];
  if (promotion)
    events.push([promotion.at, `the gate moved the target from ${short(promotion.from)} to ${short(promotion.to)}`]);
  return events.sort(([a], [b]) => Date.parse(a) - Date.parse(b));
}

export const historyLines = (detail: Detail): Line[] =>
  section(
    "History",
    historyOf(detail).flatMap(([at, what, words]) => [
      `${at.slice(0, 19)}Z  ${what}`,
      ...indented(words ? quoted(words) : []),
    ]),
  );

/** What the gate says of the current revision. */
export function detailLines(detail: Detail): Line[] {
  const { status, revisions, task } = detail;
  const description = revisions.at(-1)?.payload.description;
  const causes = status.conditions.flatMap(({ name, kind, causes = [] }) =>
    kind === "approval" ? causes.map((cause) => `${name}, because ${cause}`) : [],
  );
  return [
    ...headingOf(status),
    ...section("Why a person is needed", causes),
    ...section(`From ${status.builder}`, description ? quoted(description) : []),
    ...(task ? section(`Task ${task.payload.task_id}, set by ${task.signer}`, quoted(task.payload.goal)) : []),
    ...section("Conditions", checklistOf(status)),
    ...section("Standing against it", blockLines(detail)),
    ...section("Reviews", verdictLines(detail)),
  ];
}
