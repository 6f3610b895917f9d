#!/usr/bin/env node
import { CommanderError } from "commander";
import { GateError } from "../errors.ts";
import { reportError } from "./output.ts";
import { loadProgram } from "./program.ts";

const args = process.argv.slice(2);

// A reader that has seen enough, such as head, closes the pipe. That changes no outcome.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  const program = await loadProgram(args[0]);
  await program.parseAsync(args.length > 0 ? args : ["--help"], { from: "user" });
} catch (error) {
  const ownArgs = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const json = ownArgs.includes("--json");
  if (!(error instanceof CommanderError)) reportError(error, { json });
  else if (error.exitCode !== 0) {
    reportError(new GateError("usage", "Name one of the commands above.", "Add --help to see its example."), { json });
  }
}
