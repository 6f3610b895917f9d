import * as z from "zod";
import type { GateClient } from "../client/client.ts";
import { propose } from "../client/propose.ts";
import { GateError } from "../errors.ts";
import { Clone } from "../git/clone.ts";
import { line, name, prose } from "../records/fields.ts";
import { provenance } from "../records/schemas.ts";
import { request, requestNamed } from "./reading.ts";
import { type Tool, tool } from "./tool.ts";

const proposal = z.strictObject({
  directory: line.optional().describe("The clone or worktree. By default, the folder in which this server started."),
  request_id: name.optional().describe("By default, made from the branch's name."),
  title: line.optional().describe("By default, the first commit's subject."),
  description: prose.optional(),
  repository: name.optional(),
  source_ref: line.optional().describe("The branch in your lane, where more than one could be meant."),
  base: line.optional().describe("For a stack: the open request that this one builds on."),
  task_id: name.optional(),
  provenance: provenance.optional().describe("The agent runs behind the change. Leave out what you do not know."),
});

async function proposeFrom(
  client: GateClient,
  { directory = ".", ...choices }: z.infer<typeof proposal>,
): Promise<object> {
  const clone = await Clone.at(directory);
  if (!clone)
    throw new GateError("usage", `${directory} is not a git clone.`, "Give the clone's full path as directory.");
  const left_out = await clone.modified();
  return { ...(await propose(client, clone, choices)), ...(left_out.length > 0 && { left_out }) };
}

export const buildingTools = (client: GateClient): Tool[] => [
  tool(
    "propose",
    {
      description:
        "Propose the commit that is checked out, once it is pushed to your lane. Proposing again from the same branch makes the request's next revision. Returns the status; left_out lists edits that are not committed.",
      input: proposal,
      effect: "adds",
    },
    (input) => proposeFrom(client, input),
  ),
  tool(
    "retry",
    {
      description: "Offer a failed check or an incomplete review again. It cannot lift an objection.",
      input: request.extend({ requirement: name.describe("The name of the failed condition."), reason: line }),
      effect: "adds",
    },
    async ({ requirement, reason, ...named }) => {
      const { repository, request_id } = await requestNamed(client, named);
      await client.post("control", { action: "retry", repository, request_id, requirement, reason });
      return client.status({ repository, request_id });
    },
  ),
  tool(
    "withdraw",
    { description: "Close one of your requests for good.", input: request.extend({ reason: line }), effect: "ends" },
    async ({ reason, ...named }) => {
      const { repository, request_id } = await requestNamed(client, named);
      await client.post("control", { action: "withdraw", repository, request_id, reason });
      return client.status({ repository, request_id });
    },
  ),
];
