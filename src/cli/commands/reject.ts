import { postDecision } from "../../client/decision.ts";
import { findRequest } from "../../client/find.ts";
import { type Named, subjectNamed } from "../../client/revision.ts";
import { subjectOf } from "../../records/subject.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import type { Printing } from "../output.ts";
import type { InRepository } from "../request.ts";
import { printSigned } from "../signed.ts";
import { hexPrefix } from "../values.ts";

interface Options extends Connection, Printing, InRepository, Partial<Named> {
  reason: string;
}

export default command("reject", "approver")
  .summary("Stop a change from landing")
  .description(
    "Reject a request. That stands against it and any identical change, until you approve or another approver waives it.",
  )
  .argument("<id>", "the request")
  .requiredOption("--reason <text>", "why, for its builder")
  .option("--commit <sha>", "the revision that you read (default: the current one)", hexPrefix)
  .option("--base <sha>", "its base, if it was proposed on more than one", hexPrefix)
  .inRepository()
  .connected()
  .printing()
  .example('gate reject fix-login --reason "This logs everyone out"')
  .action(async (id: string, { commit, base, ...options }: Options) => {
    const client = await connect(options);
    const detail = await client.detail(await findRequest(client, id, options.repository));
    const subject = commit ? subjectNamed(detail, { commit, base }) : subjectOf(detail.status);
    const posted = await postDecision(client, detail, { ...subject, decision: "rejected", comment: options.reason });
    await printSigned(client, options, posted, subject, `Rejected ${id} at ${subject.candidate_commit}`);
  });
