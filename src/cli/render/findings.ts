import { type Finding, isSevere } from "../../records/schemas.ts";
import { sameSubject } from "../../records/subject.ts";
import { short } from "../../text.ts";
import type { Detail } from "../../views/detail.ts";
import { indented, type Line, quoted, styled } from "../lines.ts";

export function findingLines(finding: Finding): Line[] {
  const { severity, path, lines, claim, evidence, suggestion, preexisting } = finding;
  const place = `${path}${lines ? `:${lines}` : ""}${preexisting ? " (preexisting)" : ""}`;
  const prose = [claim, evidence && `Evidence: ${evidence}`, suggestion && `Suggestion: ${suggestion}`];
  return [
    [styled(isSevere(finding) ? "red" : "yellow", severity), " ", place],
    ...indented(prose.flatMap((text) => (text ? quoted(text) : []))),
  ];
}

/** What stands against the current revision, each with the id that a waiver names. */
export const blockLines = ({ objections, rejections }: Detail): Line[] => [
  ...objections.flatMap(({ id, signer, request_id, findings }) => [
    `objection ${short(id)} from ${signer}, raised on ${request_id}`,
    ...indented(findings.flatMap(findingLines)),
  ]),
  ...rejections.flatMap(({ id, signer, payload }) => [
    `rejection ${short(id)} from ${signer}, raised on ${payload.request_id}`,
    ...indented(payload.comment ? quoted(payload.comment) : []),
  ]),
];

/** The verdicts on the current revision, less the findings that `blockLines` gives. */
export function verdictLines({ status, verdicts, objections }: Detail): Line[] {
  const current = verdicts.filter(({ payload }) => sameSubject(payload, status));
  return current.flatMap(({ id, signer, payload: { review, verdict, findings, execution } }) => {
    const standing = new Set(
      objections.find((objection) => objection.id === id)?.findings.map((f) => JSON.stringify(f)),
    );
    const remarks = [execution?.model_observed, execution?.stop_cause].filter(Boolean).join(", ");
    return [
      `${review}: ${verdict} from ${signer}${remarks && ` (${remarks})`}`,
      ...indented(findings.filter((finding) => !standing.has(JSON.stringify(finding))).flatMap(findingLines)),
    ];
  });
}
