import type { GateClient } from "../client/client.ts";
import type { Status } from "../views/status.ts";
import type { GateCommand } from "./command.ts";
import { Option } from "./commander.ts";
import { EXIT, note, type Printing, print } from "./output.ts";
import { statusLines } from "./render/status.ts";
import { duration } from "./values.ts";

export interface Following extends Printing {
  wait?: boolean;
  timeout: number;
}

/** Adds the options of `Following`. */
export const following = (command: GateCommand): GateCommand =>
  command
    .option("--wait", "wait until it lands or is blocked, or only a person is missing; exit 4 if it is still waiting")
    .addOption(
      new Option("--timeout <time>", "wait at most this long")
        .argParser(duration)
        .default(1800, "30m")
        .implies({ wait: true }),
    );

function exitCodeOf({ state }: Status, waited: boolean): number {
  if (state === "blocked") return EXIT.refused;
  if (state === "promoted" || !waited) return EXIT.done;
  return state === "withdrawn" ? EXIT.refused : EXIT.waiting;
}

/** Prints a request's checklist, after waiting if asked to, and sets the exit code to match. */
export async function follow(client: GateClient, known: Status, options: Following): Promise<void> {
  let status = known;
  if (options.wait) {
    if (process.stderr.isTTY)
      note([`Waiting for ${status.request_id}. Ctrl-C ends the wait, and leaves the request as it is.`]);
    status = await (await import("../client/wait.ts")).waitFor(client, status, options.timeout);
  }
  print(options, status, statusLines(status));
  process.exitCode = exitCodeOf(status, options.wait === true);
}
