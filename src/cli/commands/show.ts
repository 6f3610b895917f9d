import type { GateClient } from "../../client/client.ts";
import { fetchFindings } from "../../client/findings.ts";
import type { Detail } from "../../views/detail.ts";
import type { FindingsReport } from "../../views/findings.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import type { Line } from "../lines.ts";
import { type Printing, print } from "../output.ts";
import { page } from "../pager.ts";
import { detailLines, historyLines } from "../render/detail.ts";
import { provenanceLines, reportLines } from "../render/report.ts";
import { type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";

interface Shown extends Detail {
  report: FindingsReport;
}

const shownLines = ({ report, ...detail }: Shown): Line[] => [
  // The report has all that the verdicts and objections say.
  ...detailLines({ ...detail, verdicts: [], objections: [] }),
  ...reportLines(report),
  ...provenanceLines(detail.revisions.at(-1)?.payload.provenance),
  ...historyLines(detail),
];

async function showWithDiff(client: GateClient, shown: Shown, options: Printing): Promise<void> {
  const [{ loadChange }, { changeLines }] = await Promise.all([
    import("../../client/change.ts"),
    import("../render/change.ts"),
  ]);
  const change = await loadChange(client, shown.status);
  const { summary, patches, undone } = change;
  if (options.json) print(options, { ...shown, summary, patches, undone }, []);
  else page([...shownLines(shown), ...changeLines(change)]);
}

export default command("show", "anyone")
  .summary("Show a request's findings and history")
  .description(
    "Show everything about a request: its conditions, the findings in full, its provenance, and who did what when.",
  )
  .argument(...REQUEST_ARGUMENT)
  .option("--diff", "also show the change itself, which needs no clone")
  .inRepository()
  .connected()
  .printing()
  .example("gate show fix-login --diff")
  .action(async (id: string | undefined, options: Connection & Printing & InRepository & { diff?: boolean }) => {
    const client = await connect(options);
    const detail = await client.detail(await requestMeant(client, id, options));
    const shown = { ...detail, report: await fetchFindings(client, detail.status, detail.status.revision) };
    if (options.diff) await showWithDiff(client, shown, options);
    else print(options, shown, shownLines(shown));
  });
