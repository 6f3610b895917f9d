import type { GateClient } from "../../client/client.ts";
import type { Detail } from "../../views/detail.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { page } from "../pager.ts";
import { detailLines, historyLines } from "../render/detail.ts";
import { type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";

async function showWithDiff(client: GateClient, detail: Detail, options: Printing): Promise<void> {
  const [{ loadChange }, { changeLines }] = await Promise.all([
    import("../../client/change.ts"),
    import("../render/change.ts"),
  ]);
  const change = await loadChange(client, detail.status);
  const { summary, patches, undone } = change;
  if (options.json) print(options, { ...detail, summary, patches, undone }, []);
  else page([...detailLines(detail), ...historyLines(detail), ...changeLines(change)]);
}

export default command("show", "anyone")
  .summary("Show a request's findings and history")
  .description("Show everything about a request: its conditions, the findings in full, and who did what when.")
  .argument(...REQUEST_ARGUMENT)
  .option("--diff", "also show the change itself, which needs no clone")
  .inRepository()
  .connected()
  .printing()
  .example("gate show fix-login --diff")
  .action(async (id: string | undefined, options: Connection & Printing & InRepository & { diff?: boolean }) => {
    const client = await connect(options);
    const detail = await client.detail(await requestMeant(client, id, options));
    if (options.diff) await showWithDiff(client, detail, options);
    else print(options, detail, [...detailLines(detail), ...historyLines(detail)]);
  });
