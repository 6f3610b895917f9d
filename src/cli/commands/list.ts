import type { ListOptions } from "../../client/client.ts";
import { collect, findRepository } from "../../client/find.ts";
import { command } from "../command.ts";
import { Option } from "../commander.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { holdLines, queueLines, requestTable } from "../render/list.ts";
import { integerFrom } from "../values.ts";

interface Options extends Connection, Printing, Pick<ListOptions, "repository"> {
  state: NonNullable<ListOptions["state"]>;
  limit: number;
}

const CLOSED = ["closed", "promoted", "withdrawn"];

export default command("list", "anyone")
  .summary("List requests, and the queue")
  .description(
    "List requests and what holds each, then each merge queue: its line, what is under test, and the jobs that workers hold.",
  )
  .option("--repository <name>", "only this repository")
  .addOption(
    new Option("--state <state>", "only these")
      .choices(["open", "waiting", "blocked", "queued", ...CLOSED])
      .default("open"),
  )
  .option("--limit <count>", "at most this many", integerFrom(1), 100)
  .connected()
  .printing()
  .example("gate list", "gate list --repository shop --state promoted --limit 20")
  .action(async (options: Options) => {
    const { repository, state, limit } = options;
    const client = await connect(options);
    const me = await client.me();
    const shown = repository ? [await findRepository(me, repository)] : me.repositories;
    const repositories = CLOSED.includes(state) ? [] : shown;
    const { proposals, more } = await collect((cursor) => client.list({ repository, state, cursor }), limit);
    const busy = repositories.filter(({ name }) => proposals.some((status) => status.repository === name));
    const queues = await Promise.all(busy.map(async ({ name }) => [name, await client.queue(name)] as const));
    const holds = repositories.flatMap(({ name, holds }) => holds.map((hold) => ({ repository: name, ...hold })));
    print(options, { proposals, more, holds, queues: Object.fromEntries(queues) }, [
      ...(proposals.length > 0 ? requestTable(proposals) : [`No request is ${state}.`]),
      ...(more ? ["There are more. To see them, raise --limit"] : []),
      ...holdLines(repositories),
      ...queues.flatMap(([name, queue]) => queueLines(name, queue)),
    ]);
  });
