import type { Detail } from "../../views/detail.ts";
import { timelineOf } from "../../views/timeline.ts";
import { indented, type Line, quoted, section } from "../lines.ts";
import { blockLines, verdictLines } from "./findings.ts";
import { checklistOf, headingOf } from "./status.ts";

export const historyLines = (detail: Detail): Line[] =>
  section(
    "History",
    timelineOf(detail).flatMap(([at, what, words]) => [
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
