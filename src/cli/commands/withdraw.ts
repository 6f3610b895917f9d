import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";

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
    const { repository, request_id } = await requestMeant(client, id, options);
    const posted = await client.post("control", { action: "withdraw", repository, request_id, reason: options.reason });
    print(options, posted, [`Withdrew ${request_id}. Its branch is untouched, and can be proposed as a new request.`]);
  });
