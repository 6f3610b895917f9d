import { nowInSeconds } from "../../records/envelope.ts";
import { plural } from "../../text.ts";
import { command } from "../command.ts";
import { Option } from "../commander.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { type InRepository, repositoryMeant } from "../request.ts";
import { duration, integerFrom, listed, repeated } from "../values.ts";

interface Options extends Connection, Printing, InRepository {
  builder: string;
  goal: string;
  path: string[];
  for: number;
  require?: string[];
  files?: number;
  lines?: number;
  rounds?: number;
  changes: number;
}

export default command("task", "approver")
  .summary("Decide up front what a builder may do")
  .description("Give a builder a task: its paths, budget and extra requirements. A task can only narrow the policy.")
  .argument("<id>", "a name for the task, which is never reused")
  .requiredOption("--builder <name>", "who may carry it out")
  .requiredOption("--goal <text>", "what is wanted; reviewers and approvers see it")
  .requiredOption("--path <pattern>", "what may change, as in CODEOWNERS (repeatable)", repeated)
  .addOption(new Option("--for <time>", "how long it can be taken up").argParser(duration).default(7 * 86_400, "7d"))
  .option("--require <name>", "a further check, review or approval of the policy (repeatable)", listed)
  .option("--files <count>", "the most files that a change may touch", integerFrom(1))
  .option("--lines <count>", "the most lines", integerFrom(1))
  .option("--rounds <count>", "the most revisions after an objection", integerFrom(0))
  .option("--changes <count>", "how many requests it is good for", integerFrom(1), 1)
  .inRepository()
  .connected()
  .printing()
  .example('gate task refunds --builder alex --goal "Allow partial refunds" --path /src/refunds/ --lines 400 --for 2d')
  .action(async (task_id: string, options: Options) => {
    const { builder, goal, path: paths, require, files, lines, rounds, changes: max_changes } = options;
    const client = await connect(options);
    const { name: repository, target_ref } = await repositoryMeant(client, options);
    const exp = nowInSeconds() + options.for;
    const task = { repository, task_id, builder, target_ref, goal, paths, exp, require, max_changes };
    print(options, await client.post("task", { ...task, limits: { files, lines, rounds } }), [
      `Until ${new Date(exp * 1000).toISOString().slice(0, 16)}Z, ${builder} may open ${plural(max_changes, "request")} in ${repository} with: gate propose --task ${task_id}`,
    ]);
  });
