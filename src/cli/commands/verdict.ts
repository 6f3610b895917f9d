import * as z from "zod";
import { subjectNamed } from "../../client/revision.ts";
import { GateError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { type Finding, finding, isSevere, type Payload } from "../../records/schemas.ts";
import { plural, short, some } from "../../text.ts";
import type { Detail } from "../../views/detail.ts";
import type { Me } from "../../views/gate.ts";
import { command } from "../command.ts";
import { Option } from "../commander.ts";
import { type Connection, connect } from "../connect.ts";
import type { Printing } from "../output.ts";
import { cloneHere, type InRepository, REQUEST_ARGUMENT, requestMeant } from "../request.ts";
import { printSigned } from "../signed.ts";
import { readUserFile } from "../user-file.ts";
import { hexPrefix } from "../values.ts";

interface Options extends Connection, Printing, InRepository {
  approve?: boolean;
  incomplete?: string;
  findings?: string;
  review?: string;
  commit?: string;
  base?: string;
  resolves?: string[];
  model?: string;
}

const findingList = z.array(finding).max(LIMITS.findings);

function readFindings(file: string): Finding[] {
  if (Array.isArray(readUserFile(z.unknown(), file))) return readUserFile(findingList, file);
  return readUserFile(z.strictObject({ findings: findingList }), file).findings;
}

function verdictOf({ approve, incomplete }: Options, findings: Finding[] | undefined): Payload<"verdict">["verdict"] {
  if (incomplete !== undefined) return "incomplete";
  if (findings?.some((each) => isSevere(each) && !each.preexisting)) {
    if (!approve) return "changes_requested";
    throw new GateError("usage", "A change with a critical or high finding cannot be approved.", "Leave out --approve");
  }
  if (approve) return "approved";
  const problem = findings ? "No finding is critical or high and part of the change." : "No verdict is given.";
  throw new GateError("usage", problem, "Give --approve, --incomplete CAUSE, or --findings with one that blocks.");
}

/** Never the gate's idea of the latest commit: the builder may have pushed since the review began. */
async function commitCheckedOut(): Promise<string> {
  const remedy = "Name the commit that you reviewed with --commit SHA";
  const clone = await cloneHere();
  if (!clone) throw new GateError("usage", "No commit is named, and this is not a clone.", remedy);
  const modified = await clone.modified();
  if (modified.length === 0) return clone.head();
  throw new GateError("bad_input", `What is checked out differs from its commit in ${some(modified)}`, remedy);
}

function reviewMeant({ name, repositories }: Me, repository: string, named?: string): string {
  const reviews = repositories.find((each) => each.name === repository)?.reviews ?? [];
  const [first, ...others] = reviews;
  if (!first)
    throw new GateError("not_permitted", `${name} gives no review in ${repository}.`, "Use a reviewer's key.");
  if (named && !reviews.includes(named))
    throw new GateError("not_permitted", `${name} gives no review ${named}.`, `Name one of: ${reviews.join(", ")}`);
  if (named || others.length === 0) return named ?? first;
  throw new GateError("usage", `${name} may give each of ${reviews.join(", ")}.`, "Say which with --review NAME");
}

function resolvedBy(prefix: string, { objections, verdicts, status }: Detail): string {
  const id = prefix.length === 64 ? prefix : [...objections, ...verdicts].find(({ id }) => id.startsWith(prefix))?.id;
  if (id) return id;
  throw new GateError(
    "not_found",
    `No objection starts with ${prefix}.`,
    `Take its id from: gate show ${status.request_id}`,
  );
}

export default command("verdict", "reviewer")
  .summary("Sign a review of one commit")
  .description(
    "Sign a review of the commit that you name or have checked out. A critical or high finding requests changes.",
  )
  .argument(...REQUEST_ARGUMENT)
  .option("--approve", "approve it")
  .option("--findings <file>", "a JSON or YAML list of findings, each with severity, path, claim and evidence")
  .addOption(new Option("--incomplete <cause>", "say that the review could not be finished").conflicts("approve"))
  .option("--review <name>", "the review that this is, if you give several")
  .option("--commit <sha>", "the commit that you reviewed (default: the one checked out)", hexPrefix)
  .option("--base <sha>", "its base, if it was proposed on more than one", hexPrefix)
  .option(
    "--resolves <id>",
    "an objection of yours that this revision answers (repeatable)",
    (id, ids: string[] = []) => [...ids, hexPrefix(id)],
  )
  .option("--model <name>", "the model that answered")
  .inRepository()
  .connected()
  .printing()
  .example("gate verdict fix-login --approve", "gate verdict fix-login --commit 3f2a9c1e --findings findings.yaml")
  .action(async (id: string | undefined, options: Options) => {
    const findings = options.findings === undefined ? undefined : readFindings(options.findings);
    const verdict = verdictOf(options, findings);
    const [client, commit] = await Promise.all([connect(options), options.commit ?? commitCheckedOut()]);
    const detail = await client.detail(await requestMeant(client, id, options));
    const subject = subjectNamed(detail, { commit, base: options.base });
    const review = reviewMeant(await client.me(), subject.repository, options.review);
    const { incomplete: stop_cause, model: model_observed } = options;
    const state = stop_cause ? "failed" : "completed";
    const posted = await client.post("verdict", {
      ...subject,
      review,
      verdict,
      findings: findings ?? [],
      resolves: options.resolves?.map((prefix) => resolvedBy(prefix, detail)),
      execution: stop_cause || model_observed ? { state, stop_cause, model_observed } : undefined,
    });
    const range = `${short(subject.base_commit)}..${short(subject.candidate_commit)}`;
    const earlier =
      subject.candidate_commit === detail.status.candidate_commit ? "" : " That is not the current revision.";
    const what = `Signed ${review} of ${range}: ${verdict}, with ${plural(findings?.length ?? 0, "finding")}.${earlier}`;
    await printSigned(client, options, posted, subject, what);
  });
