import { GateError } from "../errors.ts";
import { Command, type ErrorOptions, Option } from "./commander.ts";

/** The headings of `gate --help`, in order. */
export const USERS = {
  anyone: "For anyone:",
  builder: "For builders:",
  reviewer: "For reviewers:",
  runner: "For runners:",
  approver: "For approvers:",
  operator: "For operators:",
  releaser: "For releasers:",
} as const;

export class GateCommand extends Command {
  readonly examples: string[] = [];

  constructor(name?: string) {
    super(name);
    this.exitOverride();
  }

  subcommand(name: string): GateCommand {
    const child = new GateCommand(name);
    this.addCommand(child);
    return child;
  }

  /** The command as it is typed, such as "gate key new". */
  get path(): string {
    return this.parent ? `${(this.parent as GateCommand).path} ${this.name()}` : this.name();
  }

  /** Wrong usage is reported as every other error is. */
  override error(message: string, _options?: ErrorOptions): never {
    const problem = message.replace(/^error: /, "").replace("\n", " ");
    throw new GateError("usage", problem, `For options and examples, run: ${this.path} --help`);
  }

  /** An empty address, path or name is a shell variable that was never set, and must not pass for a default. */
  refuseEmptyValues(): void {
    const isEmpty = (option: Option): boolean =>
      this.getOptionValueSource(option.attributeName()) === "cli" && this.getOptionValue(option.attributeName()) === "";
    const empty = this.options.find((option) => isEmpty(option) && !option.flags.endsWith("<text>"));
    if (empty) this.error(`option '${empty.flags}' is empty. Is a shell variable not set?`);
  }

  example(...commands: string[]): this {
    this.examples.push(...commands);
    return this.addHelpText("after", `\nExamples:\n${commands.map((command) => `  ${command}`).join("\n")}`);
  }

  /** Adds the option of `Printing`. */
  printing(): this {
    return this.option("--json", "print the result as JSON");
  }

  /** Adds the options of `Connection`. */
  connected(): this {
    return this.addOption(new Option("--url <url>", "the gate's address").env("GATE_URL"))
      .addOption(new Option("--key <file>", "your private key").env("GATE_KEY"))
      .withPassphrase();
  }

  /** Adds `--home`, for a command that works on the gate's own files. */
  atHome(): this {
    return this.addOption(new Option("--home <dir>", "the gate's home").env("GATE_HOME").default("."));
  }

  /** Adds `--repository`, for a command that can usually infer it. */
  inRepository(): this {
    return this.option("--repository <name>", "the repository, where more than one could be meant");
  }

  withPassphrase(): this {
    return this.option("--passphrase-file <file>", "read the key's passphrase from a file, for scripts");
  }
}

/** Starts the definition that a file in commands/ exports as its default. */
export const command = (name: string, user: keyof typeof USERS): GateCommand =>
  new GateCommand(name).helpGroup(USERS[user]);
