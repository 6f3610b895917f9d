import type { Provenance } from "../../records/schemas.ts";
import { short } from "../../text.ts";
import type { Answer, Cluster, FindingsReport, Voice } from "../../views/findings.ts";
import { indented, type Line, quoted, section, styled, table } from "../lines.ts";

const ANSWERS: Record<Answer["answer"], string> = {
  approved: "approved",
  objected: "objected",
  incomplete: "did not finish",
  none: "has not answered",
  hidden: "hidden until you have given yours",
};

const answerLines = (answers: Answer[]): Line[] =>
  table(
    answers.map(({ review, reviewer, answer, awaited, model, stop_cause }) => {
      const remarks = [model, stop_cause, awaited && "awaited"].filter(Boolean).join(", ");
      return [review, reviewer, `${ANSWERS[answer]}${remarks && ` (${remarks})`}`];
    }),
  );

function voiceLines(voice: Voice, report: FindingsReport): Line[] {
  const { reviewer, review, severity, claim, evidence, suggestion, revision, cleared_in } = voice;
  const remarks = [
    `${reviewer} (${review}): ${severity}`,
    voice.preexisting && "preexisting",
    revision !== report.revision && (revision ? `said of revision ${revision}` : `said of ${voice.request_id}`),
    cleared_in && `gone in revision ${cleared_in}`,
  ];
  const prose = [claim, evidence && `Evidence: ${evidence}`, suggestion && `Suggestion: ${suggestion}`];
  return [remarks.filter(Boolean).join(", "), ...prose.flatMap((text) => (text ? quoted(text) : []))];
}

function clusterLines(cluster: Cluster, report: FindingsReport): Line[] {
  const { id, state, severity, path, lines, objections, not_raised_by, not_rechecked_by } = cluster;
  const place = `${path}${lines ? `:${lines}` : ""}`;
  if (state === "fixed") {
    const heading = [id, "  ", styled("green", `fixed in revision ${cluster.fixed_in}`), `  ${severity}  ${place}`];
    return [heading, ...indented(quoted(cluster.claim))];
  }
  const marks = [
    cluster.blocks
      ? `blocks (objection ${objections.map(short).join(", ")})`
      : cluster.waived
        ? "waived"
        : "does not block",
    lines && (cluster.on_changed_line ? "on a changed line" : "off the changed lines"),
    cluster.disputed && "disputed",
  ];
  const age = state === "new" ? "new" : "still open";
  return [
    [`${id}  ${age}  `, styled(cluster.blocks ? "red" : "yellow", severity), `  ${place}`],
    ...indented([
      marks.filter(Boolean).join(", "),
      ...cluster.voices.flatMap((voice) => voiceLines(voice, report)),
      ...(not_raised_by.length > 0 ? [`Not raised by ${not_raised_by.join(", ")}`] : []),
      ...(not_rechecked_by.length > 0 ? [`Not yet looked at again by ${not_rechecked_by.join(", ")}`] : []),
    ]),
  ];
}

export function reportLines(report: FindingsReport): Line[] {
  const findings = report.findings.flatMap((cluster) => clusterLines(cluster, report));
  return [...section("Reviewers", answerLines(report.reviewers)), ...section("Findings", findings)];
}

/** The builder's own account of a revision. No gap in it is filled in. */
export function provenanceLines(provenance: Provenance | undefined): Line[] {
  const runs = (provenance?.runs ?? []).flatMap(({ agent, run_id, model, url, instructions }) => [
    `agent ${agent ?? "unknown"}, run ${run_id ?? "unknown"}, model ${model ?? "unknown"}`,
    ...indented([
      ...(url ? [url] : []),
      ...(instructions?.map(({ name, sha256 }) => `instructions ${name} ${sha256}`) ?? ["instructions unknown"]),
    ]),
  ]);
  return section("Provenance, as its builder gives it", runs.length > 0 ? runs : ["unknown"]);
}
