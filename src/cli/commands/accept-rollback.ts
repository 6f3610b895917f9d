import { digest } from "../../records/fields.ts";
import { short } from "../../text.ts";
import { connect } from "../connect.ts";
import { print } from "../output.ts";
import { type Ordering, order } from "../switches.ts";
import { fitting } from "../values.ts";

export default order("accept-rollback")
  .summary("Let the gate land again after its database lost entries")
  .description(
    "Accept that the database lacks entries which the promoter saw, as after a restore. Objections, rejections, freezes and disablings among them are gone: give those again first.",
  )
  .argument("<hash>", "the lost head, as gate status and gate list give it", fitting(digest))
  .example('gate accept-rollback "$LOST_HEAD" --reason "Restored the backup of last night"')
  .action(async (lost_head: string, options: Ordering) => {
    const client = await connect(options);
    const posted = await client.post("control", { action: "accept_rollback", lost_head, reason: options.reason });
    print(options, posted, [
      `Accepted the loss of the journal's end, up to ${short(lost_head)}.`,
      "If that is the head that the promoter last saw, it lands again. To check, run: gate list",
    ]);
  });
