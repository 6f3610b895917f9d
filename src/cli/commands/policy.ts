import { command, type GateCommand } from "../command.ts";
import { integerFrom } from "../values.ts";

const policy = command("policy", "operator")
  .summary("Check a policy, or try it out")
  .description("Check a policy, or try it out. None of these needs a running gate, and none changes anything.")
  .example("gate policy check --home ~/gate");

const reading = (verb: string): GateCommand =>
  policy
    .subcommand(verb)
    .atHome()
    .inRepository()
    .option("--repo <dir>", "a clone of the repository, unless you are in one or the remote is a path")
    .printing();

const trying = (verb: string): GateCommand =>
  reading(verb)
    .option("--policy <file>", "a draft, in place of the policy in the home")
    .option("--builder <name>", "apply this builder's scope and exemptions");

reading("check")
  .summary("Find faults in the policies and key files")
  .description(
    "Find what is invalid or can never be met in the policies and key files, and exit 1 if anything is. Also warn of patterns that match nothing.",
  )
  .example("gate policy check --home ~/gate --repo ~/src/shop")
  .action(async (options) => (await import("../policy/check.ts")).check(options));

trying("explain")
  .summary("Say what a change would require, and why")
  .description("Say what a change to some paths, or a range of commits, would require, and why.")
  .argument("[paths...]", "files, from the root of the repository")
  .option("--range <from..to>", "the commits to judge, in place of paths")
  .example(
    "gate policy explain --home ~/gate src/auth/login.ts package.json",
    "gate policy explain --home ~/gate --range origin/main..HEAD",
  )
  .action(async (paths, options) => (await import("../policy/explain.ts")).explain(paths, options));

trying("simulate")
  .summary("Run a policy over a repository's history")
  .description(
    "Run a policy over the target's real history, and print the share of changes that each rule would have sent to a person or refused.",
  )
  .option("--last <count>", "how many changes; a merge counts as one", integerFrom(1), 300)
  .example("gate policy simulate --policy draft.yaml --repo ~/src/shop --last 500")
  .action(async (options) => (await import("../policy/simulate.ts")).simulate(options));

export default policy;
