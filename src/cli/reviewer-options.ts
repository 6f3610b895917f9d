import { GateError } from "../errors.ts";
import type { ReviewerSettings } from "../review/settings.ts";
import type { GateCommand } from "./command.ts";
import { InvalidArgumentError, Option } from "./commander.ts";
import { duration, repeated } from "./values.ts";
import { existingPaths } from "./worker.ts";

/** How `gate reviewer` and `gate review` are told what to run. */
export interface ReviewerChoices {
  settings?: string;
  preset?: string;
  model?: string;
  env?: string[];
  host?: string[];
  read?: string[];
  timeout?: number;
  reviewUsd?: number;
  dayUsd?: number;
}

export function dollars(value: string): number {
  if (/^\d*\.?\d+$/.test(value) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError("It must be an amount in US dollars, such as 2.50.");
}

export const withReviewerChoices = (command: GateCommand): GateCommand =>
  command
    .argument(
      "[command...]",
      "after --, a program that reads a packet and prints findings, or more arguments for a preset",
    )
    .addOption(new Option("--preset <name>", "run Claude Code or Codex CLI").choices(["claude", "codex"]))
    .option("--model <name>", "the model to ask for")
    .option("--env <name>", "pass a secret variable, in place of the preset's; may be repeated", repeated)
    .option("--host <host>", "let it reach a host, in place of the preset's; may be repeated", repeated)
    .option("--read <path>", "let it read a file or folder; may be repeated", existingPaths)
    .option("--timeout <time>", "the time for one review (default: 15m)", duration)
    .option("--review-usd <amount>", "the cost of one review", dollars)
    .addOption(
      new Option("--settings <file>", "take all of the above from a YAML file").conflicts([
        ...["preset", "model", "env", "host", "read"],
        ...["timeout", "reviewUsd", "dayUsd"],
      ]),
    )
    .option(
      "--hide <path>",
      "hide a secret that lies among the system's programs or a toolchain; may be repeated",
      existingPaths,
    )
    .option("--no-sandbox", "let the reviewer reach all that this account can, the key included");

export async function settingsChosen(words: string[], choices: ReviewerChoices): Promise<ReviewerSettings> {
  const { settings, preset, model, env, host: hosts, read } = choices;
  const usage = (problem: string): GateError =>
    new GateError("usage", problem, "Give --preset NAME, or --settings FILE, or a command after --");
  if (settings && words.length > 0) throw usage("The settings name the command, and another is given.");
  if (!settings && !preset && words.length === 0) throw usage("No reviewer is named.");

  const { anchored, readReviewerSettings } = await import("../review/settings-file.ts");
  if (settings) return readReviewerSettings(settings);
  const { reviewerSettings } = await import("../review/settings.ts");
  const budget = { review_seconds: choices.timeout, review_usd: choices.reviewUsd, day_usd: choices.dayUsd };
  const program = preset ? { preset, args: words } : { command: words };
  const { data, error } = reviewerSettings.safeParse({ ...program, model, env, hosts, read, budget });
  if (data) return anchored(data, process.cwd());
  const problems = error.issues.map(({ path, message }) => `${path.join(".")} ${message}.`);
  throw new GateError("usage", problems.join("\n"), "Correct the option that gives that setting.");
}
