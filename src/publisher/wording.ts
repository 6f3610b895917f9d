import type { Oid } from "../change/types.ts";
import type { Review } from "../forge/posts.ts";
import type { Refusal } from "../relay/refusals.ts";
import { plural, short } from "../text.ts";
import type { Cluster, FindingsReport, Voice } from "../views/findings.ts";
import { block, code, fitted, prose, title } from "./markdown.ts";

/** The text of reviews, issues and comments. Whatever the gate did not write itself goes through markdown.ts. */

const VOICES_SHOWN = 3;
const ANSWERS_SHOWN = 30;

function voiceText({ reviewer, claim, evidence, suggestion }: Voice): string {
  const words = `${code(reviewer)} says:\n\n${prose(`${claim}\n\n${evidence}`.trim())}`;
  return suggestion ? `${words}\n\nand suggests:\n\n${block(suggestion)}` : words;
}

function findingText({ severity, path, lines, blocks, waived, disputed, voices }: Cluster): string {
  const marks = [severity, blocks && "blocks", waived && "waived", disputed && "disputed"].filter(Boolean).join(", ");
  const standing = voices.filter(({ cleared_in }) => cleared_in === undefined).slice(0, VOICES_SHOWN);
  const heading = `**${marks}** in ${code(lines ? `${path}:${lines}` : path)}`;
  return `${heading}\n\n${fitted(standing, voiceText, () => "The rest is too long to show.")}`;
}

export function reviewOf(
  { request_id, revision, candidate_commit, reviewers, findings }: FindingsReport,
  places: Map<Cluster, number>,
): Review {
  const standing = findings.filter(({ state }) => state !== "fixed");
  const [fixed, blocking] = [findings.length - standing.length, standing.filter(({ blocks }) => blocks).length];
  const answers = reviewers
    .filter(({ answer }) => answer !== "none")
    .slice(0, ANSWERS_SHOWN)
    .map(
      ({ review, reviewer, answer }) =>
        `- ${code(review)}: ${code(reviewer)} ${answer === "incomplete" ? "did not finish" : answer}`,
    );
  const counts = `${plural(standing.length, "finding")}, ${blocking} blocking${fixed ? `, and ${fixed} fixed` : ""}`;
  const opening = `Revision ${revision} of ${code(request_id)} (${code(short(candidate_commit))}) has ${counts}.`;
  const more = (left: number): string => `For ${left} more, run ${code(`gate show ${request_id}`)}`;
  const bodyWith = (shown: Cluster[]): string =>
    [opening, answers.join("\n"), fitted(shown, findingText, more)].join("\n\n");
  return {
    body: bodyWith(standing.filter((finding) => !places.has(finding))),
    inline: [...places].map(([finding, line]) => ({ path: finding.path, line, body: findingText(finding) })),
    whole: bodyWith(standing),
  };
}

export const issueOf = (
  { request_id, candidate_commit }: FindingsReport,
  finding: Cluster,
): { title: string; body: string } => ({
  title: `Found in review (${finding.severity}): ${title(finding.claim)}`,
  body: `This was found in ${candidate_commit} while reviewing ${code(request_id)}, and predates that change.\n\n${findingText(finding)}`,
});

/** The forge makes a link of the commit's id. */
export const landedNote = (commit: Oid): string => `The gate landed this, squashed, as ${commit}`;

/** The author of a pull request has no need to propose it. */
export const refusalNote = ({ code: refusal, reason, remedy }: Refusal): string =>
  [
    `The gate did not take this pull request (${code(refusal)}).`,
    prose(reason),
    "Next:",
    prose(remedy.replace(/,? then run: gate propose$/, ".")),
  ].join("\n\n");
