import { LIMITS } from "../limits.ts";
import { plural } from "../text.ts";
import type { TestNames } from "./names.ts";
import { type Outcome, Unreadable } from "./outcome.ts";
import { type Attributes, type ElementVisitor, visitElements } from "./xml.ts";

const SUITES = new Set(["testsuites", "testsuite"]);
/** Surefire and nextest write `rerun…` for a retry of a test that never passed, and `flaky…` for one that did. */
const FAILURES = new Set(["failure", "error", "rerunFailure", "rerunError"]);
const FLAKY_RETRIES = new Set(["flakyFailure", "flakyError"]);
const FAILED_STATUS = /^(fail|failed|failure|error|errored)$/i;
const SKIPPED_STATUS = /^(disabled|skipped|notrun)$/i;
/** Python's xmlrunner ends a suite's name with the time of the run. */
const RUN_TIME = /-\d{14}$/;

interface TestCase {
  name: string;
  failed: boolean;
  skipped: boolean;
  flaky: boolean;
}

/** An open element. */
interface Scope {
  suites: string[];
  testCase: TestCase | undefined;
  onClose?: () => void;
}

class Tally implements ElementVisitor {
  readonly tests = { total: 0, failed: 0, skipped: 0, flaky: 0 };
  readonly failedTests: string[] = [];
  /** Only the first of each kind is kept: nested headers repeat one another. */
  strayFailure: string | undefined;
  unexplainedHeader: string | undefined;

  readonly #names: TestNames;
  readonly #scopes: Scope[] = [];
  /** Failures and flaky retries so far. Tools differ on whether a header counts these or the tests that have them. */
  #failuresShown = 0;

  constructor(names: TestNames) {
    this.#names = names;
  }

  open(element: string, attributes: Attributes): void {
    if (this.#scopes.length === 0 && !SUITES.has(element)) {
      throw new Unreadable(`is XML of another format: its root is <${element}>, not JUnit's <testsuites>`);
    }
    const { suites, testCase } = this.#scopes.at(-1) ?? { suites: [] };
    const scope: Scope = { suites, testCase };
    this.#scopes.push(scope);
    if (SUITES.has(element)) this.#openSuite(scope, element, attributes);
    else if (element === "testcase") this.#openCase(scope, attributes);
    else if (FAILURES.has(element) || FLAKY_RETRIES.has(element)) this.#noteFailure(scope, element, attributes);
    else if (element === "skipped" && testCase) testCase.skipped = true;
  }

  close(): void {
    this.#scopes.pop()?.onClose?.();
  }

  #openSuite(scope: Scope, element: string, { name = "", failures = "", errors = "" }: Attributes): void {
    // The name of <testsuites> is that of the run, and often holds a date or a shard's number.
    if (element === "testsuite") scope.suites = [...scope.suites, name.replace(RUN_TIME, "")];
    const counted = Math.max(Number(failures), 0) + Math.max(Number(errors), 0);
    if (Number.isNaN(counted)) throw new Unreadable(`has a <${element}> whose count of failures is not a number`);
    const shownBefore = this.#failuresShown;
    scope.onClose = () => {
      const shown = this.#failuresShown - shownBefore;
      if (counted <= shown) return;
      this.unexplainedHeader ??= `counts ${plural(counted, "failure")} in ${name || `<${element}>`} but shows ${shown}`;
    };
  }

  #openCase(scope: Scope, { classname = "", name = "", status = "" }: Attributes): void {
    const testCase = {
      name: this.#names.add([...scope.suites, classname, name]),
      failed: false,
      skipped: SKIPPED_STATUS.test(status),
      flaky: false,
    };
    scope.testCase = testCase;
    scope.onClose = () => {
      if (!testCase.failed && FAILED_STATUS.test(status)) {
        testCase.failed = true;
        this.#failuresShown++;
      }
      this.#count(testCase);
    };
  }

  #noteFailure({ suites, testCase }: Scope, element: string, { message }: Attributes): void {
    this.#failuresShown++;
    if (testCase) testCase[FAILURES.has(element) ? "failed" : "flaky"] = true;
    else this.strayFailure ??= `has <${element}> outside any test: ${[...suites, message].filter(Boolean).join(": ")}`;
  }

  #count({ name, failed, skipped, flaky }: TestCase): void {
    this.tests.total++;
    if (failed) {
      // A copy, because a slice would keep its whole chunk of the file in memory.
      if (++this.tests.failed <= LIMITS.failedTests) this.failedTests.push(structuredClone(name));
    } else if (skipped) this.tests.skipped++;
    else if (flaky) this.tests.flaky++;
  }
}

/** Counts a JUnit report's `testcase` elements. Headers are never believed, except when they admit a failure. */
export async function readJunit(chunks: AsyncIterable<string>, names: TestNames): Promise<Outcome> {
  const tally = new Tally(names);
  await visitElements(chunks, tally);
  const { tests, failedTests, strayFailure, unexplainedHeader } = tally;
  const problems = [strayFailure, unexplainedHeader].filter((problem) => problem !== undefined);
  if (tests.total === 0) problems.push("ran no test");
  else if (tests.total === tests.skipped) problems.push(`ran no test: ${tests.skipped} skipped`);
  return { tests, failedTests, problems };
}
