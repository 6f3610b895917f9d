import { type ErrorCode, GateError, messageOf } from "../errors.ts";
import { indented, type Line, render, styled, visibleJson } from "./lines.ts";

export const EXIT = { done: 0, refused: 1, usage: 2, unreachable: 3, waiting: 4 } as const;

const exitCodeOf = (code: ErrorCode): number =>
  code === "usage" || code === "unreachable" ? EXIT[code] : EXIT.refused;

export interface Printing {
  json?: boolean;
}

export const hasColour = (stream: NodeJS.WriteStream): boolean => stream.isTTY === true && stream.hasColors();

/** Results go to stdout. */
export function say(lines: Line[]): void {
  process.stdout.write(render(lines, hasColour(process.stdout)));
}

/** Progress and warnings go to stderr. */
export function note(lines: Line[]): void {
  process.stderr.write(render(lines, hasColour(process.stderr)));
}

/** A command's result: `value` with --json, else `lines`. */
export function print({ json }: Printing, value: unknown, lines: Line[]): void {
  if (json) process.stdout.write(`${visibleJson(value)}\n`);
  else say(lines);
}

function labelled(label: Line, text: string): Line[] {
  const [first = "", ...rest] = text.split(/\r?\n/);
  return [[label, ": ", first].flat(), ...indented(rest)];
}

export const warn = (text: string): void => note(labelled(styled("yellow", "warning"), text));

function explained(error: unknown): GateError {
  if (error instanceof GateError) return error;
  if (error instanceof Error && "syscall" in error && "path" in error) {
    return new GateError("bad_input", error.message, "Check that path and its permissions.");
  }
  const stack = error instanceof Error ? error.stack : undefined;
  return new GateError("internal_error", stack ?? messageOf(error), "This is a fault in gate. Please report it.");
}

/** Prints an error and sets the exit code that goes with it. */
export function reportError(error: unknown, options: Printing): void {
  const { code, message, remedy } = explained(error);
  note([...labelled(styled("red", `error[${code}]`), message), ...labelled(styled("cyan", "hint"), remedy)]);
  print(options, { error: { code, detail: message, remedy } }, []);
  process.exitCode = exitCodeOf(code);
}
