import { resolve } from "node:path";
import { GateError } from "../../errors.ts";
import { command } from "../command.ts";
import { Option } from "../commander.ts";
import { type Crew, forkWorkers } from "../fleet/child.ts";

interface Options {
  home: string;
  listen?: string;
  database?: string;
  only?: "api" | "promoter";
  workers?: boolean;
  sandbox: boolean;
}

async function run({ workers, sandbox, ...options }: Options): Promise<void> {
  if (!sandbox && !workers) throw new GateError("usage", "--no-sandbox is for the workers.", "Add --workers");
  const { serve } = await import("../../serve.ts");
  let crew: Crew | undefined;
  const { url, stop, stopped } = await serve({ ...options, beforeStop: async () => crew?.stop() });
  if (workers && url) {
    crew = forkWorkers({ home: resolve(options.home), url, sandbox });
    // A gate whose workers cannot start would look well and land nothing.
    process.exitCode = await crew.done;
    await stop();
  }
  await stopped;
}

export default command("serve", "operator")
  .summary("Run the gate")
  .description("Run the gate until it is stopped: the API, and the promoter as a process of its own.")
  .atHome()
  .option("--listen <host:port>", "where the API listens, in place of the address in gate.yaml")
  .option("--database <url>", "a SQLite file or a PostgreSQL URL, in place of the one in gate.yaml")
  .addOption(
    new Option("--only <process>", "run one of the two, as under its own account").choices(["api", "promoter"]),
  )
  .addOption(
    new Option("--workers", "also run the reviewers and runners in gate.yaml, in a third process").conflicts("only"),
  )
  .option("--no-sandbox", "let checks and reviewers reach all that this account can, the gate's keys included")
  .example("gate serve --home ~/gate --workers", "gate serve --home /etc/gate --only promoter")
  .action(run);
