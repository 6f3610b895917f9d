import { command, type GateCommand } from "../command.ts";
import { Option } from "../commander.ts";
import { integerFrom } from "../values.ts";
import { existingPaths } from "../worker.ts";

const ci = command("ci", "runner")
  .summary("The steps of a CI workflow that reports to the gate")
  .description("The steps of a CI workflow that reports to the gate with no stored key. docs/ci.md has the workflows.")
  .example("gate ci send draft.json");

const calling = (verb: string): GateCommand =>
  ci.subcommand(verb).addOption(new Option("--url <url>", "the gate's address").env("GATE_URL"));

const INPUTS = '--repository shop --check unit --commit "$COMMIT" --attempt 1';

const withInputs = (verb: string): GateCommand =>
  calling(verb)
    .requiredOption("--repository <name>", "the workflow's input of that name")
    .requiredOption("--check <name>", "likewise")
    .requiredOption("--commit <sha>", "likewise")
    .requiredOption("--attempt <n>", "likewise", integerFrom(1));

withInputs("fetch")
  .summary("Fetch a dispatched job's command and commit")
  .description("Fetch the command and the commit of a job that the gate dispatched. It needs id-token: write.")
  .argument("<folder>", "where to put them")
  .requiredOption("--job <id>", "likewise")
  .example(`gate ci fetch job --job "$JOB" ${INPUTS}`)
  .action(async (dir, options) => (await import("../ci/steps.ts")).fetchJob(dir, options));

ci.subcommand("run")
  .summary("Run what was fetched")
  .description("Run what gate ci fetch brought, in a sandbox, and exit 0 however the check went. It calls no gate.")
  .argument("<from>", "the folder that gate ci fetch wrote")
  .argument("<to>", "where to put the result, the log and the reports")
  .option("--no-sandbox", "let candidate code reach all that the job can")
  .option("--read <path>", "let the check read a folder, such as a toolchain's; may be repeated", existingPaths)
  .example("gate ci run job result")
  .action(async (from, to, options) => (await import("../ci/steps.ts")).runJob(from, to, options));

withInputs("report")
  .summary("Sign the result of that run")
  .description("Sign what gate ci run wrote, and exit 1 if the check failed. It needs id-token: write.")
  .argument("<folder>", "the folder that gate ci run wrote")
  .example(`gate ci report result ${INPUTS}`)
  .action(async (dir, options) => (await import("../ci/steps.ts")).reportJob(dir, options));

calling("send")
  .summary("Send what gate attest --draft wrote")
  .description("Send what gate attest --draft wrote, with the OIDC token in GATE_ID_TOKEN.")
  .argument("<file>", "the draft")
  .printing()
  .example("gate ci send draft.json")
  .action(async (file, options) => (await import("../ci/draft.ts")).send(file, options));

export default ci;
