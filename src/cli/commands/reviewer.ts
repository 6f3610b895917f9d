import { describeEvent, type ReviewerEvent } from "../../workers/review/events.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { note, warn } from "../output.ts";
import { dollars, type ReviewerChoices, settingsChosen, withReviewerChoices } from "../reviewer-options.ts";
import { integerFrom } from "../values.ts";
import { placesOf, runUntilSignalled, sandboxFor, type WorkerOptions } from "../worker.ts";

function onEvent(event: ReviewerEvent): void {
  if (["fault", "warning", "out_of_budget"].includes(event.type)) warn(describeEvent(event));
  else note([describeEvent(event)]);
}

export default withReviewerChoices(command("reviewer", "reviewer"))
  .summary("Review changes as the gate asks for them")
  .description(
    "Claim review jobs, put each one's packet to a model or a script in a sandbox, and sign the verdict that its " +
      "findings give. On SIGINT or SIGTERM it finishes the reviews in hand; on a second, it hands them back.",
  )
  .option("--day-usd <amount>", "the cost of one day's reviews, by UTC; needs --review-usd", dollars)
  .option("--parallel <count>", "reviews to run at once", integerFrom(1), 1)
  .option("--dir <folder>", "where to keep clones and spending: under ~/.local/state/promotion-gate by default")
  .connected()
  .example(
    "gate reviewer --preset claude --review-usd 2 --day-usd 40",
    "gate reviewer --settings reviewers/codex.yaml",
    "gate reviewer -- python3 ./review.py",
  )
  .action(async (words: string[], options: WorkerOptions & ReviewerChoices) => {
    const { parallel } = options;
    const settings = await settingsChosen(words, options);
    const client = await connect(options);
    const { name } = await client.me();
    const { startReviewer } = await import("../../workers/reviewer.ts");
    const sandbox = await sandboxFor(options);
    const places = placesOf(options, client, name);
    const reviewer = await startReviewer({ client, settings, sandbox, ...places, parallel, onEvent });
    await runUntilSignalled(reviewer, client, name, parallel);
  });
