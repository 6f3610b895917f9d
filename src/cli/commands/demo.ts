import { command } from "../command.ts";

export default command("demo", "anyone")
  .summary("Watch a real gate at work")
  .description(
    "Run a real gate in a temporary folder. It lands some changes, refuses others, and holds one for you to approve. With no terminal it approves that one itself, and exits.",
  )
  .example("gate demo")
  .action(async () => (await import("../demo/run.ts")).runDemo());
