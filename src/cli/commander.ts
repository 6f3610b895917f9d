import { createRequire } from "node:module";
import type * as commander from "commander";

/** Importing a CommonJS package makes Node load a parser to find its exports, which would slow every command. */
const loaded: typeof commander = createRequire(import.meta.url)("commander");

export const { Argument, Command, CommanderError, InvalidArgumentError, Option } = loaded;
export type Argument = commander.Argument;
export type Command = commander.Command;
export type Option = commander.Option;
export type { ErrorOptions } from "commander";
