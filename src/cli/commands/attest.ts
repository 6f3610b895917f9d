import { findRepository } from "../../client/find.ts";
import { GateError } from "../../errors.ts";
import { Clone } from "../../git/clone.ts";
import { existingReports } from "../../reports/find.ts";
import { readReports } from "../../reports/read.ts";
import { short, some } from "../../text.ts";
import type { RepositoryView } from "../../views/gate.ts";
import { type Observed, outcomeOf, resultOf, summaryOf } from "../../workers/evidence.ts";
import { assertPristine, commandLine, runHere } from "../../workers/evidence-local.ts";
import { command } from "../command.ts";
import { InvalidArgumentError, Option } from "../commander.ts";
import { type Connection, connect } from "../connect.ts";
import { indented } from "../lines.ts";
import { EXIT, type Printing, print, warn } from "../output.ts";
import { assertRole } from "../role.ts";
import { integerFrom, repeated } from "../values.ts";

interface Options extends Connection, Printing {
  repository?: string;
  check: string;
  commit?: string;
  exitCode?: number;
  report?: string[];
  command?: string;
  attempt?: number;
  oidc?: boolean;
  draft?: string;
}

type Check = RepositoryView["checks"][number];

const SHOWN_FAILURES = 20;

/** Windows and Python report some failures as negative codes. */
function exitCode(value: string): number {
  if (/^-?\d{1,10}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number.");
}

function checkUsage(argv: string[], options: Options): void {
  const remedy = "Either give --exit-code N for a run that is over, or end with: -- COMMAND";
  if (argv.length === 0 && options.exitCode === undefined) {
    throw new GateError("usage", "There is no exit code, and no command to run.", remedy);
  }
  if (argv.length > 0 && (options.oidc || options.draft)) {
    const problem =
      "A job that runs candidate code must not speak for the runner: that code could report what it likes.";
    throw new GateError("usage", problem, "Run the check in one job, and report it from another with --exit-code N");
  }
  if (argv.length > 0 && (options.exitCode !== undefined || options.command !== undefined)) {
    const problem = `${argv[0]} was taken as a command to run, which cannot go with --exit-code or --command.`;
    throw new GateError("usage", problem, `${remedy}\nTo name several reports, quote the pattern or repeat --report.`);
  }
}

async function commitOf(named: string | undefined, clone: Clone | undefined): Promise<string> {
  if (named && /^[0-9a-f]{40}$/i.test(named)) return named.toLowerCase();
  const commit = await clone?.commit(named ?? "HEAD");
  if (commit) return commit;
  const problem = clone
    ? `This clone has no commit ${named ?? "HEAD"}.`
    : "Outside a clone, the commit must be named in full.";
  throw new GateError("usage", problem, "Give --commit with all 40 hex digits.");
}

function checkOf({ name, checks }: RepositoryView, wanted: string): Check {
  const check = checks.find((each) => each.name === wanted);
  if (check) return check;
  const names = checks.map((each) => each.name);
  const remedy = names.length > 0 ? `Name one of: ${some(names, 10)}` : "Add it to the policy.";
  throw new GateError("not_permitted", `The policy of ${name} has no check ${wanted}.`, remedy);
}

async function observe(argv: string[], options: Options, check: Check, clone: Clone | undefined): Promise<Observed> {
  if (argv.length === 0) return { exitCode: options.exitCode, reports: await readReports(options.report ?? [], ".") };
  const [patterns, folder] = options.report ? [options.report, "."] : [check.reports, clone?.root ?? "."];
  const before = await existingReports(patterns, folder);
  const exitCode = await runHere(argv, options.json ? process.stderr : process.stdout);
  return { exitCode, reports: await readReports(patterns, folder, { before }) };
}

/** A draft is made with no access to the gate, so it cites no artifact and knows of no earlier attempt. */
async function draft(file: string, options: Options): Promise<void> {
  const { repository, check, attempt, command, exitCode } = options;
  if (!repository) throw new GateError("usage", "A draft cannot infer its repository.", "Give --repository NAME");
  const commit = await commitOf(options.commit, undefined);
  const result = outcomeOf({ exitCode, reports: await readReports(options.report ?? [], ".") });
  const { saveDraft } = await import("../ci/draft.ts");
  await saveDraft(file, { repository, commit, check, attempt, command, ...result }, options);
}

export default command("attest", "runner")
  .summary("Sign the result of a check")
  .description(
    "Sign evidence that a check passed or failed on a commit, and upload its reports. With a command, run it and " +
      "exit 1 if the check failed. With --exit-code, exit 0 once the evidence is recorded.",
  )
  .argument("[command...]", "the check's command, after --")
  .requiredOption("--check <name>", "the check, as the policy names it")
  .option("--repository <name>", "inferred inside a clone")
  .option("--commit <sha>", "what was tested: HEAD inside a clone")
  .option("--exit-code <n>", "how a run that is over ended", exitCode)
  .option("--command <text>", "what that run's command was")
  .option("--report <pattern>", "JUnit XML or SARIF files; may be repeated", repeated)
  .option("--attempt <n>", "the highest so far by default; give the next to replace a failure", integerFrom(1))
  .option("--oidc", "in a GitHub Actions job: sign with the job's OIDC token, and no key")
  .addOption(
    new Option("--draft <file>", "on GitLab: write the record for gate ci send, and print its audience").conflicts(
      "oidc",
    ),
  )
  .connected()
  .printing()
  .example(
    "gate attest --check unit -- npm test",
    "gate attest --check unit --exit-code 0 --command 'npm test' --report 'reports/*.xml'",
  )
  .action(async (argv: string[], options: Options) => {
    checkUsage(argv, options);
    if (options.draft) return draft(options.draft, options);
    // A job that only reports has not tested whatever it has checked out.
    const [client, clone] = options.oidc
      ? [(await import("../ci/connect.ts")).connectAsJob(options)]
      : await Promise.all([connect(options), Clone.at(process.cwd())]);
    const commit = await commitOf(options.commit, clone);
    if (clone) await assertPristine(clone, commit);
    const me = await client.me();
    if (argv.length > 0) assertRole(me, "runner");
    const repository = await findRepository(me, options.repository, clone);
    const check = checkOf(repository, options.check);
    const ran = argv.length > 0 ? commandLine(argv) : options.command;
    if (check.run && check.run !== ran)
      warn(`This evidence will not count. The command of ${check.name} is: ${check.run}`);

    const observed = await observe(argv, options, check, clone);
    if (clone && argv.length > 0) await assertPristine(clone, commit);

    // Never the next attempt unasked: of two jobs under one check, the later one's pass would hide the other's failure.
    const { evidence } = await client.evidence(repository.name, commit);
    const earlier = evidence.map(({ payload }) => payload).filter((payload) => payload.check === check.name);
    const attempt = options.attempt ?? Math.max(1, ...earlier.map((payload) => payload.attempt ?? 1));
    const result = await resultOf(observed, (body) => client.uploadArtifact(body));
    const about = { repository: repository.name, commit, check: check.name, attempt, command: ran };
    const { id, record } = await client.post("evidence", { ...about, ...result });

    print(options, { id, record }, [
      `Recorded ${check.name} on ${short(commit)}, attempt ${attempt}: ${summaryOf(record)}`,
      ...indented([...(record.problems ?? []), ...(record.failed_tests ?? []).slice(0, SHOWN_FAILURES)]),
    ]);
    if (record.result === "passed" && earlier.some((e) => e.result === "failed" && (e.attempt ?? 1) === attempt)) {
      warn(`Attempt ${attempt} also has a failure, which decides. If this was a re-run, give --attempt ${attempt + 1}`);
    }
    if (argv.length > 0 && record.result === "failed") process.exitCode = EXIT.refused;
  });
