import { GateError } from "../../errors.ts";
import { short } from "../../text.ts";
import type { Detail } from "../../views/detail.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { type Consenting, consent, consenting, openRequest } from "../consent.ts";
import { printSigned } from "../signed.ts";
import { hexPrefix } from "../values.ts";

function blockMeant({ status, objections, rejections }: Detail, prefix = ""): { id: string; signer: string } {
  const [first, ...others] = [...objections, ...rejections].filter(({ id }) => id.startsWith(prefix));
  const remedy = `Take the id of one from: gate show ${status.request_id}`;
  if (!first) {
    throw new GateError(
      "not_found",
      `No objection or rejection${prefix && ` ${prefix}`} stands against ${status.request_id}.`,
      remedy,
    );
  }
  if (others.length === 0) return first;
  throw new GateError("usage", `More than one objection or rejection stands against ${status.request_id}.`, remedy);
}

export default consenting(command("waive", "approver").requiredOption("--reason <text>", "why it does not apply"))
  .summary("Lift an objection or a rejection")
  .description("Show a change, then lift one objection or rejection for that revision alone.")
  .argument("<id>", "the request")
  .argument("[record]", "the objection or rejection (default: the only one)", hexPrefix)
  .example('gate waive fix-login 9b1c04e7a2d3 --reason "The caller already checks this"')
  .action(async (id: string, record: string | undefined, options: Consenting & { reason: string }) => {
    const client = await connect(options);
    const detail = await openRequest(client, id, options);
    const block = blockMeant(detail, record);
    const what = `${short(block.id)} from ${block.signer}`;
    const subject = await consent(client, detail, options, { prompt: `Waive ${what} for this? [y/N] ` });
    if (!subject) return;
    const posted = await client.post("waiver", { ...subject, record_id: block.id, reason: options.reason });
    await printSigned(client, options, posted, subject, `Waived ${what} for ${subject.candidate_commit}`);
  });
