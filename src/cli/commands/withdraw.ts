import { branchName } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { cloneHere, type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";

/** A new branch of a stack starts at the request below it, and a withdrawal cannot be undone. */
async function isOwnBranch(source_ref: string): Promise<boolean> {
  const branch = await (await cloneHere())?.branch();
  return branch !== undefined && source_ref.endsWith(`/${branchName(branch.ref)}`);
}

export default command("withdraw", "builder")
  .summary("Close a request without landing it")
  .description("Close a request for good. Its builder may, and so may an operator.")
  .argument(...REQUEST_ARGUMENT)
  .option("--reason <text>", "why, for the journal", "No longer wanted")
  .inRepository()
  .connected()
  .printing()
  .example('gate withdraw fix-login --reason "Superseded by fix-sessions"')
  .action(async (id: string | undefined, options: Connection & Printing & InRepository & { reason: string }) => {
    const client = await connect(options);
    const { repository, request_id, source_ref } = await requestMeant(client, id, options);
    if (id === undefined && !(await isOwnBranch(source_ref))) {
      const problem = `This checkout may belong to ${request_id}, but its branch is not named as that request's is.`;
      throw new GateError("not_found", problem, `If you mean that one, run: gate withdraw ${request_id}`);
    }
    const posted = await client.post("control", { action: "withdraw", repository, request_id, reason: options.reason });
    print(options, posted, [`Withdrew ${request_id}. Its branch is untouched, and can be proposed as a new request.`]);
  });
