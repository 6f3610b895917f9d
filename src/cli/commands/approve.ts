import { postDecision } from "../../client/decision.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { type Consenting, consent, consenting, openRequest } from "../consent.ts";
import { printSigned } from "../signed.ts";

export default consenting(command("approve", "approver").option("--comment <text>", "a remark, for the journal"))
  .summary("Read a change, and approve it")
  .description(
    "Show why a person is needed, the findings, the checks and the diff, then sign exactly what was shown. The diff is worked out here from the commits' hashes, so it needs no clone and no trust in the gate.",
  )
  .argument("<id>", "the request")
  .example("gate approve fix-login", "gate approve fix-login --commit 3f2a9c1e5b7d4f60a8c2e1d09b3a7f5c6e4d2b10")
  .action(async (id: string, options: Consenting & { comment?: string }) => {
    const client = await connect(options);
    const detail = await openRequest(client, id, options);
    const subject = await consent(client, detail, options, { prompt: "Approve this? [y/N] " });
    if (!subject) return;
    const posted = await postDecision(client, detail, { ...subject, decision: "approved", comment: options.comment });
    await printSigned(client, options, posted, subject, `Approved ${id} at ${subject.candidate_commit}`);
  });
