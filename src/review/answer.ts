import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { type Finding, finding, isSevere } from "../records/schemas.ts";

/** What a reviewer says of a packet. */
export interface Answer {
  findings: Finding[];
  resolves?: string[];
  /** Why the review is unfinished, if it is. */
  incomplete?: string;
}

export interface ReadAnswer extends Answer {
  /** What is wrong with its form. The findings are then those that could still be read. */
  malformed?: string;
}

/** Signing makes a record a third longer, and it has other fields. */
const FINDINGS_BYTES = LIMITS.recordBytes / 2;
const PRIORITIES = new Map([
  ["p0", "critical"],
  ["p1", "high"],
  ["p2", "medium"],
]);

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Other spellings of the same finding. No severity is raised or lowered, and nothing is added. */
function plainly(value: unknown): unknown {
  if (!isObject(value)) return value;
  const { severity, lines, ...rest } = Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null));
  const word = typeof severity === "string" ? severity.toLowerCase() : "";
  return {
    ...rest,
    severity: PRIORITIES.get(word) ?? word,
    ...(lines !== undefined && { lines: typeof lines === "number" ? String(lines) : lines }),
  };
}

/** A finding as reviewers write it, with P0, P1 or P2 for a severity and null for what is left out. */
export const writtenFinding = z.preprocess(plainly, z.object(finding.shape));

/** Strict, because a field that we do not know, such as "error" or "verdict", may say that all is not well. */
const written = z.strictObject({
  findings: z.array(writtenFinding).max(LIMITS.findings),
  resolves: z.array(z.string()).nullish(),
  incomplete: z.string().nullish(),
});

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** One slip must not bury an objection, for the next try might not raise it. The severe come first, in case not all fit. */
function salvage(value: unknown): Finding[] {
  const listed: unknown[] = isObject(value) && Array.isArray(value.findings) ? value.findings : [];
  const sound = listed.slice(0, 10 * LIMITS.findings).flatMap((each) => writtenFinding.safeParse(each).data ?? []);
  let room = FINDINGS_BYTES;
  return [...sound.filter(isSevere), ...sound.filter((each) => !isSevere(each))]
    .slice(0, LIMITS.findings)
    .filter((each) => {
      room -= bytesOf(each);
      return room >= 0;
    });
}

/** Validates an answer. It never throws. */
export function readAnswer(value: unknown): ReadAnswer {
  const { data, error } = written.safeParse(value);
  if (data && bytesOf(data.findings) <= FINDINGS_BYTES) {
    return { findings: data.findings, resolves: data.resolves ?? [], incomplete: data.incomplete || undefined };
  }
  const issue = error?.issues[0];
  const malformed = issue ? `${issue.path.join(".") || "the answer"}: ${issue.message}` : "the findings are too long";
  return { findings: salvage(value), malformed };
}
