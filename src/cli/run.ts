import { GateError } from "../errors.ts";
import { GateCommand } from "./command.ts";
import { CommanderError } from "./commander.ts";
import { reportError } from "./output.ts";

export const emptyProgram = (): GateCommand => new GateCommand("gate").enablePositionalOptions();

/** Runs the command line, and turns whatever is thrown into a message and an exit code. */
export async function run(programFor: (wanted?: string) => Promise<GateCommand>): Promise<void> {
  const args = process.argv.slice(2);
  // A reader that has seen enough, such as head, closes the pipe. That changes no outcome.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  try {
    const program = await programFor(args[0]);
    await program.parseAsync(args.length > 0 ? args : ["--help"], { from: "user" });
  } catch (error) {
    const ownArgs = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    const json = ownArgs.includes("--json");
    if (!(error instanceof CommanderError)) reportError(error, { json });
    else if (error.exitCode !== 0) {
      reportError(new GateError("usage", "Name one of the commands above.", "Add --help to see its example."), {
        json,
      });
    }
  }
}
