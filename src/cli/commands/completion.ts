import { command } from "../command.ts";
import { Argument, type Command } from "../commander.ts";
import { loadProgram } from "../program.ts";

/** A command, and the words after `gate` that lead to it. */
type Place = [words: string[], command: Command];

const placesIn = (parent: Command, words: string[] = []): Place[] => [
  ...parent.commands.flatMap((child) => placesIn(child, [...words, child.name()])),
  [words, parent],
];

function bash(places: Place[]): string {
  const cases = places.map(([words, { commands, options, registeredArguments }]) => {
    const offers = [
      ...commands.map((child) => child.name()),
      ...registeredArguments.flatMap(({ argChoices = [] }) => argChoices),
      ...options.flatMap(({ long }) => long ?? []),
      "--help",
    ];
    return `    "${words.map((word) => `${word} `).join("")}"*) offers="${offers.join(" ")}" ;;`;
  });
  const values = places.flatMap(([words, { options }]) =>
    options.flatMap(({ long, required, argChoices = [] }) =>
      required ? `    "${words.join(" ")} "*"${long} ") offers="${argChoices.join(" ")}" ;;` : [],
    ),
  );
  return `_gate() {
  local offers typed="" i
  for ((i = 1; i < COMP_CWORD; i++)); do typed="$typed\${COMP_WORDS[i]} "; done
  case "$typed" in
${[...values, ...cases].join("\n")}
  esac
  COMPREPLY=($(compgen -W "$offers" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _gate gate
`;
}

const zsh = (places: Place[]): string => `autoload -U +X bashcompinit && bashcompinit\n${bash(places)}`;

function fish(places: Place[]): string {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const lines = places.flatMap(([words, { commands, options, registeredArguments }]) => {
    const reached =
      words.map((word) => `__fish_seen_subcommand_from ${word}`).join("; and ") || "__fish_use_subcommand";
    const start = `complete -c gate -n ${quote(reached)}`;
    const choices = (values?: string[]): string => (values ? ` -f -a ${quote(values.join(" "))}` : "");
    return [
      ...commands.map((child) => `${start}${choices([child.name()])} -d ${quote(child.summary())}`),
      ...registeredArguments.flatMap(({ argChoices }) => (argChoices ? start + choices(argChoices) : [])),
      ...options.map(
        ({ long = "", required, argChoices, description }) =>
          `${start} -l ${long.slice(2)}${required ? " -r" : ""}${choices(argChoices)} -d ${quote(description)}`,
      ),
    ];
  });
  return `${lines.join("\n")}\n`;
}

const SCRIPTS = { bash, zsh, fish };

export default command("completion", "anyone")
  .summary("Print a completion script for your shell")
  .description("Print a script that completes gate's commands and options. Load it from your shell's start-up file.")
  .addArgument(new Argument("<shell>", "your shell").choices(Object.keys(SCRIPTS)))
  .example('eval "$(gate completion bash)"', 'eval "$(gate completion zsh)"', "gate completion fish | source")
  .action(async (shell: keyof typeof SCRIPTS) => {
    process.stdout.write(SCRIPTS[shell](placesIn(await loadProgram())));
  });
