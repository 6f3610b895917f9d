import type { GateClient } from "../client/client.ts";
import { postDecision } from "../client/decision.ts";
import { GateError, isRefusalCode } from "../errors.ts";
import { subjectOf } from "../records/subject.ts";
import type { Status } from "../views/status.ts";
import { briefing, subjectLines } from "./consent.ts";
import { reportError, say } from "./output.ts";
import { page } from "./pager.ts";
import { ask } from "./prompt.ts";

/** Asks until the answer starts one of the choices. No answer means the first. */
async function choose<Choice extends string>(about: string, ...choices: Choice[]): Promise<Choice> {
  const offered = choices.map(
    (choice, index) => `[${index === 0 ? choice[0]?.toUpperCase() : choice[0]}]${choice.slice(1)}`,
  );
  for (;;) {
    const answer = (await ask(`${about}: ${offered.join(", ")}? `)).trim().toLowerCase();
    const chosen = choices.find((choice) => choice.startsWith(answer));
    if (chosen) return chosen;
  }
}

/** Returns whether to go on to the next. */
async function decideOn(client: GateClient, listed: Status): Promise<boolean> {
  // It is read afresh, since the list may be many minutes old by now.
  const detail = await client.detail(listed);
  const { request_id, closed_at, state } = detail.status;
  if (closed_at) {
    say([`${request_id} is ${state} by now.`, ""]);
    return true;
  }
  const [subject, lines] = [subjectOf(detail.status), await briefing(client, detail)];
  let choice: string;
  do {
    page(lines);
    say(subjectLines(subject));
    choice = await choose(request_id, "skip", "approve", "reject", "view", "quit");
  } while (choice === "view");

  if (choice === "approve" || choice === "reject") {
    const decision = choice === "approve" ? "approved" : "rejected";
    const comment = choice === "reject" ? (await ask("Why? ")).trim() || undefined : undefined;
    await postDecision(client, detail, { ...subject, decision, comment });
    say([`You ${decision} ${request_id} at ${subject.candidate_commit}`]);
  }
  say([""]);
  return choice !== "quit";
}

export async function stepThrough(client: GateClient, waiting: Status[]): Promise<void> {
  for (const [index, status] of waiting.entries()) {
    const choice = await choose(`${index + 1} of ${waiting.length}, ${status.request_id}`, "view", "skip", "quit");
    if (choice === "quit") return;
    try {
      if (choice === "view" && !(await decideOn(client, status))) return;
    } catch (error) {
      // A refusal concerns one change. Any other failure, such as a wrong passphrase, would only recur.
      if (!(error instanceof GateError && isRefusalCode(error.code))) throw error;
      reportError(error, {});
    }
  }
}
