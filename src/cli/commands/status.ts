import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Following, follow, following } from "../follow.ts";
import { type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";

export default following(command("status", "anyone"))
  .summary("Show what a request still needs")
  .description("Show each condition of a request, and what to do about those not met. A blocked request exits 1.")
  .argument(...REQUEST_ARGUMENT)
  .inRepository()
  .connected()
  .printing()
  .example("gate status", "gate status fix-login --wait --timeout 10m")
  .action(async (id: string | undefined, options: Connection & Following & InRepository) => {
    const client = await connect(options);
    const listed = await requestMeant(client, id, options);
    // A listing leaves out the logs of failed checks.
    await follow(client, listed.state === "blocked" ? await client.status(listed) : listed, options);
  });
