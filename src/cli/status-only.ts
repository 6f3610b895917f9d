import status from "./commands/status.ts";
import { emptyProgram, run } from "./run.ts";

// Agents ask for the status all day. The build makes this one file with all that it imports, which loads faster.
await run(async () => emptyProgram().addCommand(status));
