import { Option } from "commander";
import { command } from "../command.ts";

interface Options {
  home: string;
  listen?: string;
  database?: string;
  only?: "api" | "promoter";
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
  .example("gate serve --home ~/gate", "gate serve --home /etc/gate --only promoter")
  .action(async (options: Options) => {
    const { serve } = await import("../../serve.ts");
    await (await serve(options)).stopped;
  });
