import { readdirSync, readFileSync } from "node:fs";
import { type GateCommand, USERS } from "./command.ts";
import { emptyProgram } from "./run.ts";

const FOLDER = new URL("commands/", import.meta.url);

const commandNames = (): string[] => readdirSync(FOLDER).flatMap((file) => /^([a-z-]+)\.js$/.exec(file)?.[1] ?? []);

const loadCommand = async (name: string): Promise<GateCommand> =>
  (await import(new URL(`${name}.js`, FOLDER).href)).default;

/** Each file in commands/ is the command of its name. Only `wanted` is loaded when it is one, so that it starts fast. */
export async function loadProgram(wanted?: string): Promise<GateCommand> {
  const program = emptyProgram();
  program.hook("preAction", (_, chosen) => (chosen as GateCommand).refuseEmptyValues());
  const names = commandNames();
  if (wanted && names.includes(wanted)) return program.addCommand(await loadCommand(wanted));

  const { description, version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  program.description(description).version(version).example("gate demo", "gate approve --help");
  const commands = await Promise.all(names.sort().map(loadCommand));
  for (const heading of Object.values(USERS)) {
    for (const command of commands) if (command.helpGroup() === heading) program.addCommand(command);
  }
  return program.commandsGroup(USERS.anyone).helpCommand("help [command]", "Show a command's options and examples");
}
