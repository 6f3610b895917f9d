import { createReadStream } from "node:fs";
import { realpath } from "node:fs/promises";
import { LIMITS } from "../limits.ts";
import type { Tests } from "../records/schemas.ts";
import { some } from "../text.ts";
import { findReports, type ReportFile, type Search } from "./find.ts";
import { TestNames } from "./names.ts";
import { type Outcome, toLine, Unreadable } from "./outcome.ts";

/** What a run's reports say, sized to fit an evidence record. They pass when no test failed and there is no problem. */
export interface Reports {
  /** Absent unless a JUnit report was read. */
  tests?: Tests;
  /** Shorter than `tests.failed` only when a record could not hold them all. */
  failed_tests: string[];
  /** Every cause of failure but a named test's. */
  problems: string[];
  /** To upload, failing ones first. */
  files: ReportFile[];
}

/** Each leaves room in a record for what the caller adds. */
const MOST_PROBLEMS = 50;
const MOST_FILES = 500;
const NAME_BYTES = LIMITS.recordBytes / 4;

/** A file's text, from its first character that is not white space. */
async function* textOf(path: string): AsyncGenerator<string> {
  let begun = false;
  for await (const chunk of createReadStream(path, "utf8")) {
    const text: string = begun ? chunk : chunk.trimStart();
    begun ||= text !== "";
    if (begun) yield text;
  }
}

async function readByContent(path: string, names: TestNames): Promise<Outcome> {
  let start = "";
  for await (start of textOf(path)) break;
  if (start.startsWith("<") && start[1] !== "\0") return (await import("./junit.ts")).readJunit(textOf(path), names);
  if (start.startsWith("{") && start[1] !== "\0") return (await import("./sarif.ts")).readSarif(textOf(path));
  if (start === "") throw new Unreadable("is empty");
  if (start.includes("\0")) throw new Unreadable("is binary or UTF-16: write it as UTF-8 text");
  throw new Unreadable("is of another format: neither JUnit XML nor SARIF");
}

async function readReport(path: string, names: TestNames): Promise<Outcome & { unopened?: true }> {
  try {
    return await readByContent(path, names);
  } catch (error) {
    if (error instanceof Unreadable) return { failedTests: [], problems: [error.message] };
    if (!(error instanceof Error && "syscall" in error)) throw error;
    return { failedTests: [], problems: [`cannot be read: ${error.message}`], unopened: true };
  }
}

function sum(counts: Required<Tests>[]): Tests {
  const of = (key: keyof Tests): number => counts.reduce((total, tests) => total + tests[key], 0);
  return {
    total: of("total"),
    failed: of("failed"),
    skipped: of("skipped"),
    ...(of("flaky") && { flaky: of("flaky") }),
  };
}

function namesThatFit(names: string[]): string[] {
  let bytes = 0;
  return names.slice(0, LIMITS.failedTests).filter((name) => {
    bytes += Buffer.byteLength(JSON.stringify(name));
    return bytes <= NAME_BYTES;
  });
}

function problemsThatFit(problems: string[]): string[] {
  const more = problems.length - MOST_PROBLEMS;
  return [...problems.slice(0, MOST_PROBLEMS).map(toLine), ...(more > 0 ? [`and ${more} more`] : [])];
}

/** Reads the JUnit and SARIF reports that `patterns` match under `folder`. A bad report is a problem, never an error. */
export async function readReports(patterns: string[], folder: string, search: Search = {}): Promise<Reports> {
  // Untrusted code may have put a symlink in the folder's own place, so a confined one is taken as it is given.
  const root = search.confined ? folder : await realpath(folder);
  const found = await findReports(patterns, root, search);
  const names = new TestNames(root);
  const read = [];
  for (const file of found.files) read.push({ file, ...(await readReport(file.path, names)) });

  const failedTests = namesThatFit(read.flatMap((report) => report.failedTests));
  const problems = [
    ...found.problems,
    ...read.flatMap(({ file, problems }) => problems.map((p) => `${file.name} ${p}`)),
  ];
  // A failure is excused by its name, so a name that could mean another test must not be enough.
  const shared = names.shared(failedTests);
  if (shared.length > 0) problems.push(`A failed test shares its name with another test: ${some(shared)}`);

  const counts = read.flatMap(({ tests }) => tests ?? []);
  const passes = (report: Outcome): number => Number(report.failedTests.length + report.problems.length === 0);
  const kept = read.filter(({ unopened }) => !unopened).sort((a, b) => passes(a) - passes(b));
  return {
    ...(counts.length > 0 && { tests: sum(counts) }),
    failed_tests: failedTests,
    problems: problemsThatFit(problems),
    files: kept.slice(0, MOST_FILES).map(({ file }) => ({ name: toLine(file.name), path: file.path })),
  };
}
