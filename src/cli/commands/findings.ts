import { fetchFindings } from "../../client/findings.ts";
import { short } from "../../text.ts";
import type { Cluster, FindingsReport } from "../../views/findings.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { reportLines } from "../render/report.ts";
import { type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";
import { integerFrom } from "../values.ts";

interface Options extends Connection, Printing, InRepository {
  revision?: number;
}

function headingOf({ request_id, revision, candidate_commit, findings, all_in }: FindingsReport): string[] {
  const count = (wanted: Cluster["state"]): number => findings.filter(({ state }) => state === wanted).length;
  const blocking = findings.filter(({ blocks }) => blocks).length;
  return [
    `${request_id}, revision ${revision} (${short(candidate_commit)})`,
    `${count("new")} new, ${count("open")} still open, ${count("fixed")} fixed; ${blocking} blocking.${all_in ? "" : " Not every review is in."}`,
  ];
}

export default command("findings", "anyone")
  .summary("Show what reviewers found in a revision")
  .description(
    "Show a revision's findings, clustered by place and claim: who said what, what is new, still open or fixed, and who has not answered.",
  )
  .argument(...REQUEST_ARGUMENT)
  .option("--revision <number>", "an earlier revision (default: the current one)", integerFrom(1))
  .inRepository()
  .connected()
  .printing()
  .example("gate findings fix-login", "gate findings fix-login --revision 1 --json")
  .action(async (id: string | undefined, options: Options) => {
    const client = await connect(options);
    const report = await fetchFindings(client, await requestMeant(client, id, options), options.revision);
    print(options, report, [...headingOf(report), ...reportLines(report)]);
  });
