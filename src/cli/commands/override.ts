import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { type Consenting, consent, consenting, openRequest } from "../consent.ts";
import { styled } from "../lines.ts";
import { printSigned } from "../signed.ts";

const WARNING = [
  styled("red", "EMERGENCY OVERRIDE"),
  "Once enough people have signed one, this change lands whatever its checks, reviews and approvals say.",
  "Your name and your reason stay in its status and in the audit for good.",
  "",
];

export default consenting(command("override", "approver").requiredOption("--reason <text>", "what the emergency is"))
  .summary("In an emergency, land a change without its requirements")
  .description(
    "Show a change, then sign an emergency override for that revision alone. The policy must name you under override. Lane, ancestry and target still apply.",
  )
  .argument("<id>", "the request")
  .example('gate override restore-payments --reason "Checkout is down, and so is CI"')
  .action(async (id: string, options: Consenting & { reason: string }) => {
    const client = await connect(options);
    const subject = await consent(client, await openRequest(client, id, options), options, {
      warning: WARNING,
      prompt: "To override, type the request's id: ",
      accepts: (answer) => answer === id,
    });
    if (!subject) return;
    const posted = await client.post("override", { ...subject, reason: options.reason });
    await printSigned(client, options, posted, subject, `Signed an OVERRIDE for ${id} at ${subject.candidate_commit}`);
  });
