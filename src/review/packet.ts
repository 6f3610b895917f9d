import { type FilePatch, unifiedDiff } from "../change/patch.ts";
import type { Summary } from "../change/summary-schema.ts";
import type { Shape } from "../change/types.ts";
import { spelledOut } from "../change/visible.ts";
import type { Reviewed } from "../decide/verdict-rule.ts";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import { wideMatcher } from "../policy/patterns.ts";
import { isLink } from "../policy/sensitive.ts";
import type { Finding, Payload } from "../records/schemas.ts";
import type { Criteria, Standard } from "../views/criteria.ts";
import { ANSWER, ROLE } from "./definition.ts";
import { reviewedIn } from "./verdict.ts";

/** Where the candidate's files are, from the folder in which a reviewer starts. */
export const SNAPSHOT = "../snapshot";

/** What a reviewer said of an earlier change. */
export interface Earlier {
  reviewer: string;
  on: string;
  findings: Finding[];
  /** The verdict's id, if it is an objection that this reviewer may resolve. */
  yours?: string;
}

export interface PacketFacts {
  review: string;
  criteria: Criteria;
  change: { shape: Shape; patches: FilePatch[]; undone: FilePatch[]; summary: Summary };
  hasSnapshot: boolean;
  proposal?: Pick<Payload<"proposal">, "title" | "description">;
  task?: Pick<Payload<"task">, "goal" | "paths">;
  evidence: Payload<"evidence">[];
  earlier: Earlier[];
}

export interface Packet {
  /** All that the reviewer is told. It names the candidate commit, and so fixes the snapshot too. */
  text: string;
  digest: string;
  /** The names of the standards that cover a changed path. */
  standards: string[];
  testsObserved: string[];
  /** The ids of the reviewer's own objections. */
  resolvable: string[];
  reviewed: Reviewed;
}

type Covering = Map<Standard, Set<string>>;

function standardsFor({ criteria, change: { shape } }: PacketFacts): Covering {
  const matcher = wideMatcher(criteria.standards.flatMap((each) => each.paths.map((path) => [path, each] as const)));
  const covering: Covering = new Map(criteria.standards.map((standard) => [standard, new Set()]));
  for (const edit of [...shape.files, ...shape.interim]) {
    for (const standard of matcher.matches(edit.path, isLink(edit))) covering.get(standard)?.add(edit.path);
  }
  return new Map([...covering].filter(([, paths]) => paths.size > 0));
}

/** The tag holds the digest of what it fences, which no text can contain: so data cannot close its own fence. */
function fenced(data: string): string {
  const tag = `data-${sha256(data).slice(0, 32)}`;
  return `<${tag}>\n${data}</${tag}>`;
}

const fencedRows = (rows: unknown[], otherwise = "None."): string =>
  rows.length > 0 ? fenced(rows.map((row) => `${spelledOut(JSON.stringify(row))}\n`).join("")) : otherwise;

function standardsText(covering: Covering): string {
  const each = [...covering].map(
    ([{ name, text }, paths]) =>
      `### ${name}\n\n${text}\n\nIt covers these changed paths:\n\n${fencedRows([...paths])}`,
  );
  return each.join("\n\n") || "No standard covers a changed path. Go by the charter.";
}

function subjectText({ change: { shape }, hasSnapshot }: PacketFacts): string {
  const files = hasSnapshot
    ? `The candidate's files are in ${SNAPSHOT}, read-only. A symlink there is a file that holds its target.`
    : "This packet has no snapshot of the candidate's files.";
  return `The base is ${shape.base} and the candidate is ${shape.candidate}.\n${files}`;
}

function sectionsOf(facts: PacketFacts, charter: string, covering: Covering): [heading: string, body: string][] {
  const { proposal, task, evidence, earlier } = facts;
  const { summary, patches, undone } = facts.change;
  const results = evidence.map(({ check, result, attempt, tests, failed_tests, problems }) => {
    return { check, result, attempt, tests, failed_tests, problems };
  });
  const objections = earlier.flatMap(({ yours, on, findings }) => (yours ? { id: yours, on, findings } : []));
  return [
    ["Charter", charter],
    ["Standards", standardsText(covering)],
    ["The change", subjectText(facts)],
    [
      "What its author says",
      fencedRows(proposal ? [{ title: proposal.title, description: proposal.description }] : []),
    ],
    ["Task", fencedRows(task ? [{ goal: task.goal, paths: task.paths }] : [])],
    ["Summary", fencedRows([summary.totals, ...summary.files])],
    ["What deserves a closer look", fencedRows(summary.anomalies)],
    ["Test evidence", fencedRows(results, "None. Do not assume that any test has passed.")],
    ["Your own earlier objections", fencedRows(objections)],
    ["Other findings on earlier revisions", fencedRows(earlier.filter(({ yours }) => !yours))],
    ["Diff", fenced(unifiedDiff(patches))],
    ["Edits that later commits undo, which land in the history", undone.length ? fenced(unifiedDiff(undone)) : "None."],
    ["Your answer", ANSWER],
  ];
}

/** The same facts always give the same packet. Nothing is ever cut from it to make it fit. */
export function packetOf(facts: PacketFacts): Packet {
  const { review, criteria, change, evidence, earlier } = facts;
  const charter = criteria.charters.find((each) => each.review === review);
  if (!charter) {
    const remedy = `An operator writes charters/${review}.md in the gate's home.`;
    throw new GateError("not_found", `The review ${review} has no charter.`, remedy);
  }
  const covering = standardsFor(facts);
  const sections = sectionsOf(facts, charter.text, covering).map(([heading, body]) => `## ${heading}\n\n${body}\n`);
  const text = [`# Review: ${review}\n\n${ROLE}\n`, ...sections].join("\n");
  return {
    text,
    digest: sha256(text),
    standards: [...covering.keys()].map(({ name }) => name),
    testsObserved: [...new Set(evidence.map(({ check, result }) => `${check}: ${result}`))],
    resolvable: earlier.flatMap(({ yours }) => yours ?? []),
    reviewed: reviewedIn(change.patches),
  };
}
