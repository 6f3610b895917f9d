import { Option } from "commander";
import { command, type GateCommand } from "../command.ts";

const ci = command("ci", "runner")
  .summary("The steps of a CI workflow that reports to the gate")
  .description("The steps of a CI workflow that reports to the gate with no stored key. docs/ci.md has the workflows.")
  .example("gate ci send draft.json");

const calling = (verb: string): GateCommand =>
  ci.subcommand(verb).addOption(new Option("--url <url>", "the gate's address").env("GATE_URL"));

calling("send")
  .summary("Send what gate attest --draft wrote")
  .description("Send what gate attest --draft wrote, with the OIDC token in GATE_ID_TOKEN.")
  .argument("<file>", "the draft")
  .printing()
  .example("gate ci send draft.json")
  .action(async (file, options) => (await import("../ci/draft.ts")).send(file, options));

export default ci;
