import type { GateClient } from "../client/client.ts";
import { postDecision } from "../client/decision.ts";
import { GateError, isRefusalCode } from "../errors.ts";
import { subjectOf } from "../records/subject.ts";
import type { Status } from "../views/status.ts";
import { briefing, subjectLines } from "./consent.ts";
import { reportError, say } from "./output.ts";
import { page } from "./pager.ts";
import { ask } from "./prompt.ts";

/** The first letter of the answer, once it is one of `letters`. No answer means the last of them. */
async function choose(prompt: string, letters: string): Promise<string> {
  for (;;) {
    const answer = (await ask(prompt)).trim().toLowerCase();
    const [, letter = ""] = /^([a-z])$/.exec(answer || letters.slice(-1)) ?? [];
    if (letter && letters.includes(letter)) return letter;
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
    choice = await choose("[a]pprove, [r]eject, [v]iew again, [q]uit or [S]kip? ", "arvqs");
  } while (choice === "v");

  if (choice === "a" || choice === "r") {
    const decision = choice === "a" ? "approved" : "rejected";
    const comment = choice === "r" ? (await ask("Why? ")).trim() || undefined : undefined;
    await postDecision(client, detail, { ...subject, decision, comment });
    say([`You ${decision} ${request_id} at ${subject.candidate_commit}`]);
  }
  say([""]);
  return choice !== "q";
}

export async function stepThrough(client: GateClient, waiting: Status[]): Promise<void> {
  for (const [index, status] of waiting.entries()) {
    const choice = await choose(
      `${index + 1} of ${waiting.length}, ${status.request_id}: [s]kip, [q]uit or [V]iew? `,
      "sqv",
    );
    if (choice === "q") return;
    try {
      if (choice === "v" && !(await decideOn(client, status))) return;
    } catch (error) {
      // A refusal concerns one change. Any other failure, such as a wrong passphrase, would only recur.
      if (!(error instanceof GateError && isRefusalCode(error.code))) throw error;
      reportError(error, {});
    }
  }
}
