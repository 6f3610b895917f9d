import type { Edit, LineRange } from "../change/types.ts";
import type { Identity } from "../policy/identity.ts";
import { type Finding, isSevere, type Payload } from "../records/schemas.ts";
import type { Objection, Result } from "./facts.ts";

/** The verdict rule, for one verdict on the change that it reviewed. */

export interface Reviewed {
  files: Edit[];
  /** A changed file that is missing here counts as changed on every line. */
  changedLines: ReadonlyMap<string, LineRange[]>;
}

/** The changed file that a finding is about. Another spelling of its path does not put it outside the change. */
export function fileOf(files: Edit[], { path }: Pick<Finding, "path">): Edit | undefined {
  const plain = (spelling: string): string => spelling.replace(/^\.?\//, "").normalize();
  return files.find((file) => file.path === path) ?? files.find((file) => plain(file.path) === plain(path));
}

export function rangeOf(lines: string): LineRange {
  const [first = 1, last = first] = lines.split("-").map(Number);
  return [first, last];
}

function isPartOfChange(finding: Finding, { files, changedLines }: Reviewed): boolean {
  if (!finding.preexisting) return true;
  const file = fileOf(files, finding);
  if (!file) return false;
  const ranges = changedLines.get(file.path);
  if (finding.lines === undefined || !ranges) return true;
  const [first, last] = rangeOf(finding.lines);
  return ranges.some(([from, to]) => from <= last && first <= to);
}

export const blocks = (finding: Finding, reviewed: Reviewed): boolean =>
  isSevere(finding) && isPartOfChange(finding, reviewed);

/** The files whose changed lines decide whether one of these findings blocks. */
export function filesInQuestion(findings: Finding[], files: Edit[]): Edit[] {
  const doubtful = findings.filter((finding) => isSevere(finding) && finding.preexisting && finding.lines);
  return [...new Set(doubtful.flatMap((finding) => fileOf(files, finding) ?? []))];
}

const resultOf = ({ path, newBlob }: Edit): Result => [path, newBlob];

/** A verdict objects when it has a blocking finding, whatever it says. */
export function objectionOf(findings: Finding[], reviewed: Reviewed, fingerprint: string): Objection | undefined {
  const blocking = findings.flatMap((finding, index) => {
    if (!blocks(finding, reviewed)) return [];
    const file = fileOf(reviewed.files, finding);
    return { finding: index, result: file && resultOf(file) };
  });
  if (blocking.length === 0) return undefined;
  return {
    fingerprint,
    blocking,
    whole: blocking.every(({ result }) => result) ? undefined : reviewed.files.map(resultOf),
  };
}

export const isComplete = ({ verdict, execution }: Payload<"verdict">): boolean =>
  verdict !== "incomplete" && (execution?.state ?? "completed") === "completed";

export const isFromPinnedModel = ({ execution }: Payload<"verdict">, { models }: Identity): boolean =>
  !models?.length || (execution?.model_observed !== undefined && models.includes(execution.model_observed));
