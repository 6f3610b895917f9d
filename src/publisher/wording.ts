import type { Oid } from "../change/types.ts";
import type { Review } from "../forge/posts.ts";
import type { Refusal } from "../relay/refusals.ts";
import { plural, short } from "../text.ts";
import type { Cluster, FindingsReport, Voice } from "../views/findings.ts";
import { block, code, fitted, prose, title } from "./markdown.ts";

/** The text of reviews, issues and comments. Whatever the gate did not write itself goes through markdown.ts. */

const VOICES_SHOWN = 3;

function voiceParts({ reviewer, claim, evidence, suggestion }: Voice): string[] {
  const words = [`${code(reviewer)} says:`, prose(`${claim}\n\n${evidence}`.trim())];
  return suggestion ? [...words, "and suggests:", block(suggestion)] : words;
}

function findingText({ severity, path, lines, blocks, waived, disputed, voices }: Cluster): string {
  const marks = [severity, blocks && "blocks", waived && "waived", disputed && "disputed"].filter(Boolean).join(", ");
  const standing = voices.filter(({ cleared_in }) => cleared_in === undefined).slice(0, VOICES_SHOWN);
  const heading = `**${marks}** in ${code(lines ? `${path}:${lines}` : path)}`;
  return fitted(
    [heading, ...standing.map((voice) => voiceParts(voice).join("\n\n"))],
    "\n\n",
    () => "The rest is too long to show.",
  );
}

export function reviewOf(
  { request_id, revision, candidate_commit, reviewers, findings }: FindingsReport,
  places: Map<Cluster, number>,
): Review {
  const standing = findings.filter(({ state }) => state !== "fixed");
  const [fixed, blocking] = [findings.length - standing.length, standing.filter(({ blocks }) => blocks).length];
  const answers = reviewers
    .filter(({ answer }) => answer !== "none")
    .map(
      ({ review, reviewer, answer }) =>
        `- ${code(review)}: ${code(reviewer)} ${answer === "incomplete" ? "did not finish" : answer}`,
    );
  const opening = [
    `Revision ${revision} of ${code(request_id)} (${code(short(candidate_commit))}) has ${plural(standing.length, "finding")}, ${blocking} blocking.${fixed ? ` Fixed since an earlier revision: ${fixed}.` : ""}`,
    answers.join("\n"),
  ];
  const bodyWith = (shown: Cluster[]): string =>
    fitted(
      [...opening, ...shown.map(findingText)],
      "\n\n",
      (left) => `For ${left} more, run ${code(`gate show ${request_id}`)}`,
    );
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

export const refusalNote = ({ code: refusal, reason, remedy }: Refusal): string =>
  [
    `The gate did not take this pull request (${code(refusal)}).`,
    prose(reason),
    "Next:",
    prose(remedy.replace(/,? then run: gate propose$/, ".")),
  ].join("\n\n");
