import { loadChange, sinceApproved } from "../client/change.ts";
import type { GateClient } from "../client/client.ts";
import { findRequest } from "../client/find.ts";
import { isNamedBy, type Named, notProposed, subjectNamed } from "../client/revision.ts";
import { branchName } from "../client/wording.ts";
import { GateError, messageOf } from "../errors.ts";
import type { Subject } from "../records/schemas.ts";
import { subjectOf } from "../records/subject.ts";
import type { Detail } from "../views/detail.ts";
import type { GateCommand } from "./command.ts";
import type { Connection } from "./connect.ts";
import type { Line } from "./lines.ts";
import { EXIT, note, type Printing, say } from "./output.ts";
import { page } from "./pager.ts";
import { ask, hasTerminal } from "./prompt.ts";
import { changeLines, sinceLines } from "./render/change.ts";
import { detailLines } from "./render/detail.ts";
import type { InRepository } from "./request.ts";
import { assertRole } from "./role.ts";
import { hexPrefix } from "./values.ts";

/** A person's signature lets a change land, so it is given only to a change that was put before them. */

export interface Consenting extends Connection, Printing, InRepository, Partial<Named> {}

/** Adds the options of `Consenting`. */
export const consenting = (command: GateCommand): GateCommand =>
  command
    .option("--commit <sha>", "refuse unless this is the candidate; given in full, nothing is asked", hexPrefix)
    .option("--base <sha>", "refuse unless this is the base", hexPrefix)
    .inRepository()
    .connected()
    .printing();

/** An open request, as long as its current revision is the one that the person named. */
export async function openRequest(
  client: GateClient,
  id: string,
  { repository, commit, base }: Consenting,
): Promise<Detail> {
  const detail = await client.detail(await findRequest(client, id, repository));
  const { status } = detail;
  const named = { commit: commit ?? status.candidate_commit, base };
  if (!isNamedBy(status, named)) throw notProposed(status, named);
  if (commit === status.candidate_commit) subjectNamed(detail, named);
  if (status.closed_at) {
    throw new GateError(
      "request_closed",
      `${id} is ${status.state}.`,
      `Nothing was signed. For its history, run: gate show ${id}`,
    );
  }
  return detail;
}

/** Everything that a person decides on. The diff is of the very base and candidate in `detail.status`. */
export async function briefing(client: GateClient, detail: Detail): Promise<Line[]> {
  const [me, change] = await Promise.all([client.me(), loadChange(client, detail.status)]);
  const since = await sinceApproved(client, detail, me.name, change).then(
    (differences) => (differences ? sinceLines(differences) : []),
    // The comparison only saves reading, so the loss of an old revision must not stand in the way.
    (error) => ["", `This cannot be compared with the revision that you approved: ${messageOf(error)}`],
  );
  return [...detailLines(detail), ...changeLines(change, since), ""];
}

export const subjectLines = ({
  repository,
  request_id,
  base_commit,
  candidate_commit,
  target_ref,
}: Subject): Line[] => [
  `request    ${request_id}, for ${branchName(target_ref)} of ${repository}`,
  `base       ${base_commit}`,
  `candidate  ${candidate_commit}`,
];

export interface Question {
  /** What is shown last, after the diff. */
  warning?: Line[];
  prompt: string;
  accepts?: (answer: string) => boolean;
}

const isYes = (answer: string): boolean => /^y(es)?$/i.test(answer);

/** Shows the change, and returns its subject if the person agrees: by naming its full commit, or when asked. */
export async function consent(
  client: GateClient,
  detail: Detail,
  options: Consenting,
  question: Question,
): Promise<Subject | undefined> {
  const subject = subjectOf(detail.status);
  const named = options.commit === subject.candidate_commit;
  // Given in full, it goes to the gate whoever signs it, so that an agent's attempt is journaled.
  if (!named) assertRole(await client.me(), "approver");
  const asking = !named && hasTerminal();
  const lines = await briefing(client, detail).catch((error) => {
    if (!(error instanceof GateError && error.code === "too_large")) throw error;
    if (named) return [...detailLines(detail), "", `The diff is not shown. ${error.message}`];
    throw new GateError(
      "too_large",
      error.message,
      `Read it in a clone, then add: --commit ${subject.candidate_commit}`,
    );
  });
  // Someone who is asked must have had it before their eyes, wherever the output was sent.
  if (options.json || (asking && !process.stdout.isTTY)) note(lines);
  else if (asking) page(lines);
  else say(lines);
  note(question.warning ?? []);
  if (named) return subject;

  if (!asking) {
    const problem =
      "Nothing was signed: there is no terminal on which to ask, and the candidate was not given in full.";
    throw new GateError("usage", problem, `Once you have read the change, add: --commit ${subject.candidate_commit}`);
  }
  note(subjectLines(subject));
  const { prompt, accepts = isYes } = question;
  if (accepts((await ask(prompt)).trim())) return subject;
  note([`Nothing was signed. To stop it from landing, run: gate reject ${subject.request_id} --reason TEXT`]);
  process.exitCode = EXIT.refused;
  return undefined;
}
