import { propose } from "../../client/propose.ts";
import { GateError } from "../../errors.ts";
import type { Provenance } from "../../records/schemas.ts";
import { some } from "../../text.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Following, follow, following } from "../follow.ts";
import { warn } from "../output.ts";
import { cloneHere, type InRepository } from "../request.ts";

interface Options extends Connection, Following, InRepository {
  id?: string;
  title?: string;
  description?: string;
  base?: string;
  source?: string;
  task?: string;
  provenance?: string;
}

async function readProvenance(file: string): Promise<Provenance> {
  const [{ readUserFile }, { provenance }] = await Promise.all([
    import("../user-file.ts"),
    import("../../records/schemas.ts"),
  ]);
  return readUserFile(provenance, file);
}

export default following(command("propose", "builder"))
  .summary("Propose the pushed branch that is checked out")
  .description(
    "Propose the commit that is checked out, once it is pushed to your lane. Proposing again from the same branch makes the request's next revision.",
  )
  .option("--id <id>", "the request's id (default: made from the branch's name)")
  .option("--title <text>", "its title (default: the first commit's subject)")
  .option("--description <text>", "more about it (default: the first commit's body)")
  .option("--base <request-or-commit>", "for a stack: the open request that this one builds on")
  .option("--source <ref>", "the branch in your lane, where more than one could be meant")
  .option("--task <id>", "the task that this change carries out")
  .option("--provenance <file>", "JSON or YAML that lists the agent runs behind the change")
  .inRepository()
  .connected()
  .printing()
  .example("gate propose --wait", 'gate propose --base add-refunds --title "Show refunds on the receipt"')
  .action(async (options: Options) => {
    const { repository, id: request_id, title, description, base, source: source_ref, task: task_id } = options;
    const [client, clone] = await Promise.all([connect(options), cloneHere()]);
    if (!clone) throw new GateError("usage", "This is not a git clone.", "Run it in the clone that holds your change.");
    const provenance = options.provenance === undefined ? undefined : await readProvenance(options.provenance);
    const modified = await clone.modified();
    if (modified.length > 0) warn(`Edits that are not committed are left out: ${some(modified)}`);
    const choices = { repository, request_id, title, description, base, source_ref, task_id, provenance };
    await follow(client, await propose(client, clone, choices), options);
  });
