import { collect } from "../../client/find.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { hasTerminal } from "../prompt.ts";
import { requestTable } from "../render/list.ts";

export default command("inbox", "approver")
  .summary("Go through what waits for you")
  .description(
    "List the changes that have passed their checks and reviews, and wait for you. In a terminal, step through them.",
  )
  .option("--list", "only list them, also in a terminal")
  .connected()
  .printing()
  .example("gate inbox")
  .action(async (options: Connection & Printing & { list?: boolean }) => {
    const client = await connect(options);
    const { proposals } = await collect((cursor) => client.inbox({ cursor }));
    if (proposals.length === 0) return print(options, { proposals }, ["Nothing waits for you."]);
    const stepping = hasTerminal() && process.stdout.isTTY && !options.list && !options.json;
    const next = stepping ? [] : [`To read the first, run: gate approve ${proposals[0]?.request_id}`];
    print(options, { proposals }, [...requestTable(proposals), "", ...next]);
    if (stepping) await (await import("../inbox-steps.ts")).stepThrough(client, proposals);
  });
