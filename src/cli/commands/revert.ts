import { findRequest } from "../../client/find.ts";
import { revert } from "../../client/revert.ts";
import { GateError } from "../../errors.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Following, follow, following } from "../follow.ts";
import { cloneHere, type InRepository } from "../request.ts";

interface Options extends Connection, Following, InRepository {
  reason?: string;
  task?: string;
}

export default following(command("revert", "builder"))
  .summary("Propose undoing a request that has landed")
  .description(
    "Check out the branch revert-ID with a commit that undoes the request, push it to your lane and propose it, linked to the original. It must meet the policy like any other change.",
  )
  .argument("<id>", "the request to undo")
  .option("--reason <text>", "why, for the commit and the reviewers")
  .option("--task <id>", "the task that this change carries out")
  .inRepository()
  .connected()
  .printing()
  .example('gate revert add-refunds --reason "Refunds are booked twice" --wait')
  .action(async (id: string, options: Options) => {
    const [client, clone] = await Promise.all([connect(options), cloneHere()]);
    if (!clone) throw new GateError("usage", "This is not a git clone.", "Run it in a clone of the repository.");
    const original = await findRequest(client, id, options.repository);
    await follow(
      client,
      await revert(client, clone, original, { reason: options.reason, task_id: options.task }),
      options,
    );
  });
