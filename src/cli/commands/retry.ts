import { GateError } from "../../errors.ts";
import type { Status } from "../../views/status.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import type { Printing } from "../output.ts";
import { type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";
import { printSigned } from "../signed.ts";

interface Options extends Connection, Printing, InRepository {
  reason: string;
}

function onlyFailure({ request_id, conditions }: Status): string {
  const failed = conditions.filter(
    (c) => c.status === "failed" && ["check_failed", "review_incomplete", "artifact_missing"].includes(c.code),
  );
  const [first, ...others] = failed.map(({ name }) => name);
  if (!first) {
    const problem = `${request_id} has no failed check and no incomplete review.`;
    throw new GateError("not_found", problem, `To see what it needs, run: gate status ${request_id}`);
  }
  if (others.length === 0) return first;
  throw new GateError(
    "usage",
    `Each of ${[first, ...others].join(", ")} has failed.`,
    `Name one, as in: gate retry ${request_id} ${first}`,
  );
}

export default command("retry", "builder")
  .summary("Run a failed check or an incomplete review again")
  .description("Offer a failed check or an incomplete review again. Past the policy's limit, it takes an operator.")
  .argument(...REQUEST_ARGUMENT)
  .argument("[requirement]", "the check or review (default: the one that failed)")
  .option("--reason <text>", "why, for the journal", "It may pass this time")
  .inRepository()
  .connected()
  .printing()
  .example("gate retry", 'gate retry fix-login unit --reason "The runner lost its network"')
  .action(async (id: string | undefined, named: string | undefined, options: Options) => {
    const client = await connect(options);
    const status = await requestMeant(client, id, options);
    const { repository, request_id } = status;
    const requirement = named ?? onlyFailure(status);
    const posted = await client.post("control", {
      action: "retry",
      repository,
      request_id,
      requirement,
      reason: options.reason,
    });
    await printSigned(client, options, posted, status, `Asked for ${requirement} again.`);
  });
