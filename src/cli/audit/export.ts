import { exportTo } from "../../audit/export.ts";
import { fault } from "../../audit/faults.ts";
import { shellWords } from "../../client/wording.ts";
import { plural, some } from "../../text.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";

export async function exportJournal(options: Connection & Printing & { out: string }): Promise<void> {
  const client = await connect(options);
  const exported = await exportTo(client, options.out);
  const { head, entries, packs, missing_packs } = exported;
  if (missing_packs.length > 0) {
    throw fault(
      `The rest is exported, but the gate has lost ${plural(missing_packs.length, "change pack")}: ${some(missing_packs)}`,
      "Copy them into packs/ from an earlier export. Without them this one cannot be verified.",
    );
  }
  print(options, exported, [
    `Exported up to entry ${head.seq} into ${options.out} (new: ${entries} of the entries, ${plural(packs, "pack")}).`,
    `To verify it, save ${new URL("v1/gate", client.url.href.replace(/\/?$/, "/"))} as trust.json, and run: ${shellWords("gate", "audit", "verify", options.out, "--trust", "trust.json")}`,
  ]);
}
