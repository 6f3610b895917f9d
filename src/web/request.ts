import { branchName, shellWords } from "../client/wording.ts";
import { GateError } from "../errors.ts";
import { plural, short, some } from "../text.ts";
import type { Detail } from "../views/detail.ts";
import type { Diff, DiffFile } from "../views/diff.ts";
import type { Cluster, FindingsReport } from "../views/findings.ts";
import type { Condition, Passed, Status, Unmet } from "../views/status.ts";
import { timelineOf } from "../views/timeline.ts";
import type { Address } from "./address.ts";
import { get } from "./api.ts";
import { fileCard } from "./diff.ts";
import { type Child, h, lines } from "./dom.ts";
import { findingCard } from "./findings.ts";
import { age, badge, callout, code, command, empty, type Page, pager, quiet, quote, section } from "./parts.ts";

const MARKS = { passed: "✓", waiting: "○", failed: "✕" };

const passedWords = ({ by = [], flaky, excused, overridden }: Passed): Child => [
  quiet(by.length > 0 ? ` by ${by.join(", ")} ` : " "),
  overridden && badge("overridden", "failed"),
  flaky && badge("flaky", "waiting"),
  excused && badge("fails on the base too", "waiting"),
];

const unmetWords = ({ reason, remedy, failed_tests = [], log_tail }: Unmet): Child => [
  h("p", {}, reason),
  failed_tests.length > 0 && h("p", {}, "Failed: ", code(some(failed_tests, 20))),
  log_tail && h("details", {}, h("summary", {}, "The end of its log"), h("pre", {}, lines(log_tail))),
  h("p", { class: "quiet" }, remedy),
];

function checklistItem(condition: Condition): Child {
  const { name, status, kind, causes = [] } = condition;
  return h(
    "li",
    {},
    h("span", { class: `mark ${status}`, role: "img", "aria-label": status }, MARKS[status]),
    h("strong", {}, name),
    condition.status === "passed" ? passedWords(condition) : unmetWords(condition),
    (kind === "approval" || !kind) && causes.map((cause) => h("p", { class: "quiet" }, `Because ${cause}`)),
  );
}

/** The gate's own conditions are many and nearly always pass, so they share one item unless there is more to say. */
function checklist({ conditions, blind }: Status): Child {
  const routine = conditions.filter((each) => each.status === "passed" && !each.kind && !each.by?.length);
  const others = conditions.filter((each) => !routine.includes(each));
  const summary: Passed = { name: `${plural(routine.length, "condition")} of the gate's own`, status: "passed" };
  return section(
    "Checklist",
    blind && callout("waiting", "Other reviewers' verdicts are left out until you have given yours."),
    conditions.length > 0
      ? h("ul", { class: "checklist" }, [...others, ...(routine.length > 0 ? [summary] : [])].map(checklistItem))
      : empty("It will not land."),
  );
}

/** A short commit pins the revision, and the command still shows the diff and asks. The full one would sign unasked. */
function nextSteps({ status, objections, rejections }: Detail): Child {
  const pinned = ["--repository", status.repository, "--commit", short(status.candidate_commit)];
  const gate = (verb: string, ...words: string[]): Child =>
    command(shellWords("gate", verb, status.request_id, ...words, ...pinned));
  if (status.closed_at) return undefined;
  return [
    status.waiting_on.includes("approver") && callout("waiting", "An approver decides, in a terminal", gate("approve")),
    [...objections, ...rejections].map(({ id, signer }) =>
      callout("failed", `${signer} holds this back. To overrule that:`, gate("waive", short(id), "--reason", "TEXT")),
    ),
  ];
}

let kept: { key: string; review: [Diff | GateError, FindingsReport] } | undefined;

/** The diff and the findings are work for git, so they are asked for again only when the request has changed. */
async function reviewOf(path: string[], detail: Detail, offset?: string): Promise<[Diff | GateError, FindingsReport]> {
  const [key, { revision }] = [JSON.stringify([detail, offset]), detail.status];
  if (kept?.key === key) return kept.review;
  // The checklist and the findings are worth reading even when there is no diff to be had.
  const diff = get<Diff>([...path, "diff"], { revision, offset }).catch((error: GateError) => {
    if (error.code === "not_found" || error.code === "too_large") return error;
    throw error;
  });
  kept = { key, review: await Promise.all([diff, get<FindingsReport>([...path, "findings"], { revision })]) };
  return kept.review;
}

function changes(diff: Diff | GateError, { findings }: FindingsReport, query: Address["query"]): Child {
  const files = diff instanceof GateError ? [] : diff.files;
  const isOn = ({ path, interim }: DiffFile, finding: Cluster): boolean =>
    finding.path === path && finding.state !== "fixed" && !interim;
  const elsewhere = findings.filter((finding) => !files.some((file) => isOn(file, finding)));
  return [
    elsewhere.length > 0 && section("Findings that are not on the files below", elsewhere.map(findingCard)),
    diff instanceof GateError
      ? section("Changes", empty(diff.message))
      : section(
          `Changes to ${files.length < diff.total ? `${files.length} of ` : ""}${plural(diff.total, "file")}`,
          files.map((file) =>
            fileCard(
              file,
              findings.filter((finding) => isOn(file, finding)),
            ),
          ),
          pager({ page: "request", query }, "offset", diff.next),
        ),
  ];
}

function facts(status: Status): Child {
  const { repository, request_id, revision, builder, base_commit, candidate_commit, promoted_commit } = status;
  return h(
    "p",
    { class: "about" },
    badge(status.state),
    quiet(`${repository} / ${request_id}`),
    quiet(`revision ${revision} by ${builder}`),
    quiet(code(`${short(base_commit)}..${short(candidate_commit)}`), ` for ${branchName(status.target_ref)}`),
    promoted_commit && quiet("landed as ", code(short(promoted_commit))),
  );
}

export const requestPage: Page = async (query) => {
  const path = ["repositories", query.repository ?? "", "proposals", query.id ?? ""];
  const detail = await get<Detail>([...path, "detail"]);
  const { status, revisions, task } = detail;
  const description = revisions.at(-1)?.payload.description;
  const moments = timelineOf(detail).map(([at, what, words]) => h("li", {}, age(at), h("div", {}, what, quote(words))));
  return [
    h("h1", {}, status.title),
    facts(status),
    nextSteps(detail),
    h(
      "div",
      { class: "columns" },
      h("aside", {}, checklist(status), section("Timeline", h("ol", { class: "timeline" }, moments))),
      h(
        "div",
        {},
        description && section(`From ${status.builder}`, quote(description)),
        task && section(`Task ${task.payload.task_id}, set by ${task.signer}`, quote(task.payload.goal)),
        changes(...(await reviewOf(path, detail, query.offset)), query),
      ),
    ),
  ];
};
