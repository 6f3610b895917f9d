import { GateError } from "../errors.ts";
import { ROLES, type Role } from "../records/fields.ts";
import { command, type GateCommand } from "./command.ts";
import { Option } from "./commander.ts";
import { type Connection, connect } from "./connect.ts";
import { type Printing, print, say } from "./output.ts";
import { holdLines } from "./render/list.ts";

/** The operator's controls that come in pairs. */

export interface Ordering extends Connection, Printing {
  reason: string;
}

/** An operator's command, with the options of `Ordering`. */
export const order = (name: string): GateCommand =>
  command(name, "operator").requiredOption("--reason <text>", "why, for the journal").connected().printing();

export const repositorySwitch = (action: "freeze" | "unfreeze", done: string): GateCommand =>
  order(action)
    .option("--repository <name>", "only this repository (default: the whole gate)")
    .action(async (options: Ordering & { repository?: string }) => {
      const { repository, reason } = options;
      const client = await connect(options);
      print(options, await client.post("control", { action, repository, reason }), [
        `${done} ${repository ?? "the whole gate"}.`,
      ]);
      // One freeze can outlast the lifting of another, so the operator is told what holds now.
      if (options.json) return;
      say(holdLines((await client.me()).repositories.filter(({ name }) => !repository || name === repository)));
    });

export const identitySwitch = (action: "disable" | "enable", done: string): GateCommand =>
  order(action)
    .argument("[identity]", "one identity")
    .addOption(new Option("--role <role>", "everyone in a role").choices(ROLES))
    .action(async (identity: string | undefined, options: Ordering & { role?: Role }) => {
      const { role, reason } = options;
      if (!identity === !role) {
        throw new GateError("usage", "Name either one identity or a role.", `For examples, run: gate ${action} --help`);
      }
      const posted = await (await connect(options)).post("control", { action, identity, role, reason });
      print(options, posted, [`${done} ${identity ?? `every ${role}`}.`]);
    });
