import { readFile } from "node:fs/promises";
import type { Fields } from "../records/schemas.ts";
import type { Reports } from "../reports/read.ts";
import { plural } from "../text.ts";

export type Evidence = Fields<"evidence">;

/** What was seen of one run of a check. */
export interface Observed {
  /** Absent when the command did not come to its own end. */
  exitCode?: number;
  reports: Reports;
  log?: Buffer;
}

type Result = Pick<Evidence, "result" | "exit_code" | "tests" | "failed_tests" | "problems" | "artifacts">;

/** The gate shows the end of the artifact of this name to the builder. */
const LOG = "log.txt";

/** A failed test explains a failing exit code, but not that of a command that was killed or could not be run. */
function exitProblems({ exitCode = 0, reports }: Observed): string[] {
  const explained = exitCode === 0 || (Boolean(reports.tests?.failed) && exitCode > 0 && exitCode < 126);
  return explained ? [] : [`The command exited with code ${exitCode}`];
}

/** The part of a run's evidence that says how it went. */
export function outcomeOf(observed: Observed): Omit<Result, "artifacts"> {
  const { exitCode, reports } = observed;
  const { tests, failed_tests } = reports;
  const problems = [...exitProblems(observed), ...reports.problems];
  return {
    result: exitCode === 0 && !tests?.failed && problems.length === 0 ? "passed" : "failed",
    exit_code: exitCode,
    tests,
    ...(failed_tests.length > 0 && { failed_tests }),
    ...(problems.length > 0 && { problems }),
  };
}

/** Uploads a run's log and reports, and gives its outcome with them cited. */
export async function resultOf(observed: Observed, upload: (body: Buffer) => Promise<string>): Promise<Result> {
  const { log, reports } = observed;
  const artifacts = log ? [{ name: LOG, sha256: await upload(log) }] : [];
  for (const { name, path } of reports.files) artifacts.push({ name, sha256: await upload(await readFile(path)) });
  return { ...outcomeOf(observed), ...(artifacts.length > 0 && { artifacts }) };
}

/** "failed (2 of 40 tests failed, 1 skipped)" */
export function summaryOf({ result, tests }: Result): string {
  if (!tests) return result;
  const counts = [
    tests.failed ? `${tests.failed} of ${plural(tests.total, "test")} failed` : plural(tests.total, "test"),
    tests.skipped && `${tests.skipped} skipped`,
    tests.flaky && `${tests.flaky} flaky`,
  ];
  return `${result} (${counts.filter(Boolean).join(", ")})`;
}
