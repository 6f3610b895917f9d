import { GateError, messageOf } from "../../errors.ts";
import { short } from "../../text.ts";
import { summaryOf } from "../../workers/evidence.ts";
import type { RunnerEvent } from "../../workers/runner.ts";
import { command } from "../command.ts";
import { InvalidArgumentError } from "../commander.ts";
import { connect } from "../connect.ts";
import { indented } from "../lines.ts";
import { note, warn } from "../output.ts";
import { integerFrom } from "../values.ts";
import { existingPaths, placesOf, runUntilSignalled, sandboxFor, type WorkerOptions } from "../worker.ts";

interface Options extends WorkerOptions {
  read?: string[];
  env?: Record<string, string>;
}

function variables(name: string, earlier?: Record<string, string>): Record<string, string> {
  const value = process.env[name];
  if (value === undefined) throw new InvalidArgumentError("It must name a variable that is set.");
  return { ...earlier, [name]: value };
}

function show(event: RunnerEvent): void {
  const { job } = event;
  const about = job ? `${job.repository} ${short(job.commit)} ${job.requirement}: ` : "";
  if (event.type === "fault") {
    const remedy = event.error instanceof GateError ? `\n${event.error.remedy}` : "";
    warn(`${about}${messageOf(event.error)}${remedy}`);
  } else if (event.type === "attested")
    note([about + summaryOf(event.evidence), ...indented(event.evidence.problems ?? [])]);
  else note([about + event.type]);
}

export default command("runner", "runner")
  .summary("Run checks as the gate asks for them")
  .description(
    "Claim check jobs, run each one's command in a sandbox on a fresh checkout, and sign the evidence. " +
      "On SIGINT or SIGTERM it finishes the jobs in hand; on a second, it hands them back.",
  )
  .option("--parallel <count>", "jobs to run at once", integerFrom(1), 1)
  .option("--no-sandbox", "let candidate code reach all that this account can, the key included")
  .option("--read <path>", "let checks read a folder, such as a toolchain's; may be repeated", existingPaths)
  .option(
    "--hide <path>",
    "hide a secret that lies among the system's programs or a toolchain; may be repeated",
    existingPaths,
  )
  .option("--env <name>", "pass a variable to checks, and so to candidate code; may be repeated", variables)
  .option("--dir <folder>", "where to keep clones: under ~/.local/state/promotion-gate by default")
  .connected()
  .example("gate runner --parallel 4")
  .action(async (options: Options) => {
    const { parallel, read, env } = options;
    const client = await connect(options);
    const { name, roles } = await client.me();
    if (!roles.includes("runner")) {
      throw new GateError("not_permitted", `${name} is not a runner.`, "Set GATE_KEY to a runner's key.");
    }
    const { startRunner } = await import("../../workers/runner.ts");
    const sandbox = await sandboxFor(options);
    const { dir, hide } = placesOf(options, client, name);
    const runner = startRunner({ client, sandbox, dir, hide, parallel, read, env, onEvent: show });
    await runUntilSignalled(runner, client, name, parallel);
  });
