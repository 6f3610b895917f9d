import type { Oid } from "../../change/types.ts";
import { branchName } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import type { Clone } from "../../git/clone.ts";
import { short, some } from "../../text.ts";
import type { Criteria } from "../../views/criteria.ts";
import type { Advice } from "../../workers/review/advice.ts";
import { summaryOf } from "../../workers/review/events.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { indented, type Line, styled } from "../lines.ts";
import { EXIT, note, type Printing, print, warn } from "../output.ts";
import { findingLines } from "../render/findings.ts";
import { cloneHere, type InRepository, repositoryMeant } from "../request.ts";
import { type ReviewerChoices, settingsChosen, withReviewerChoices } from "../reviewer-options.ts";
import { listed } from "../values.ts";
import { interruption, sandboxFor, secretPaths } from "../worker.ts";

interface Options extends Connection, Printing, InRepository, ReviewerChoices {
  review?: string[];
  base?: string;
  sandbox: boolean;
}

interface Terms {
  criteria: Criteria;
  /** Names that the target may have in this clone, the likeliest first. */
  targets: string[];
}

async function termsFor(options: Options): Promise<Terms> {
  if (!options.url) {
    note(["No gate is named, so the shipped charters apply, and no standards."]);
    const { shippedCriteria } = await import("../../home/criteria.ts");
    return { criteria: shippedCriteria(), targets: ["origin/HEAD", "origin/main", "origin/master", "main", "master"] };
  }
  const client = await connect(options);
  const { name, tip, target_ref } = await repositoryMeant(client, options);
  const { criteriaFor } = await import("../../client/packet.ts");
  const targets = [...(tip ? [tip] : []), `origin/${branchName(target_ref)}`, target_ref];
  return { criteria: await criteriaFor(client, name), targets };
}

function reviewsChosen({ charters }: Criteria, chosen: string[] | undefined): string[] {
  const known = charters.map(({ review }) => review);
  const unknown = chosen?.find((review) => !known.includes(review));
  if (unknown === undefined && known.length > 0) return chosen ?? known;
  const remedy =
    known.length > 0 ? `Name one of: ${known.join(", ")}` : "An operator writes charters/REVIEW.md in the gate's home.";
  throw new GateError("not_found", `There is no charter for ${unknown ?? "any of the policy's reviews"}.`, remedy);
}

async function forkFrom(clone: Clone, targets: string[]): Promise<Oid> {
  const head = await clone.head();
  for (const target of targets) {
    const commit = await clone.commit(target);
    const [base] = commit ? await clone.mergeBases(commit, head) : [];
    if (base) return base;
  }
  const problem = `This checkout is not built on ${targets.join(" or ")}.`;
  throw new GateError("not_found", problem, "Name the branch or commit that it is built on with --base");
}

const adviceLines = (advice: Advice): Line[] => [
  [styled("bold", advice.review), `: ${summaryOf(advice)}`],
  ...indented([`standards: ${some(advice.standards ?? [], 10) || "none"}`, ...advice.findings.flatMap(findingLines)]),
];

export default withReviewerChoices(command("review", "builder"))
  .summary("Have your work reviewed before you propose it")
  .description(
    "Review what is committed, staged, unstaged and untracked here, by the gate's charters and standards. " +
      "It is advice, and signs nothing. It exits 1 if a review objects or is left unfinished.",
  )
  .option("--review <names>", "the reviews to run (default: all that the policy has)", listed)
  .option("--base <commit>", "the branch or commit that the work is built on (default: the target)")
  .inRepository()
  .connected()
  .printing()
  .example("gate review --preset claude", "gate review --preset codex --review security --base origin/main")
  .action(async (words: string[], options: Options) => {
    const settings = await settingsChosen(words, options);
    const clone = await cloneHere();
    if (!clone) throw new GateError("usage", "This is not a clone.", "Run it in the folder that holds your work.");
    const program = (await import("../../workers/review/program.ts")).programOf(settings);
    const { criteria, targets } = await termsFor(options);
    const reviews = reviewsChosen(criteria, options.review);
    const base = await forkFrom(clone, options.base ? [options.base] : targets);
    const confinement = { program, sandbox: await sandboxFor(options), hide: secretPaths(options) };

    const handicap = (await import("../../workers/review/codex.ts")).handicapOf(settings, confinement.sandbox);
    if (handicap) warn(handicap);
    const { advise } = await import("../../workers/review/advice.ts");
    const advice = await advise({ ...confinement, clone, base, criteria, reviews, signal: interruption() });
    const closing = `This is advice on the work since ${short(base)}. Nothing was signed.`;
    print(options, { base_commit: base, reviews: advice }, [...advice.flatMap(adviceLines), closing]);
    if (advice.some(({ verdict }) => verdict !== "approved")) process.exitCode = EXIT.refused;
  });
