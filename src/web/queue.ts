import { branchName } from "../client/wording.ts";
import { short, some } from "../text.ts";
import type { Queue } from "../views/jobs.ts";
import { get } from "./api.ts";
import { type Child, h } from "./dom.ts";
import { age, callout, code, empty, holdsOn, pager, perRepository, ROWS, section, table, titled } from "./parts.ts";

const listing = (title: string, count: number, heads: string[], rows: Child[][]): Child =>
  section(`${title} (${count})`, rows.length > 0 ? table(heads, rows) : empty("None."));

export const queuePage = perRepository("Queue", async (repository, query) => {
  const { name, target_ref, landing } = repository;
  const { tip, target_red, line, running, jobs } = await get<Queue>(["repositories", name, "queue"]);
  const from = Math.max(0, Number.parseInt(query.from ?? "", 10) || 0);
  return [
    h(
      "p",
      { class: "quiet" },
      [code(branchName(target_ref)), tip ? [" is at ", code(short(tip)), "."] : " has not been seen yet."],
      landing === "fast-forward" && " Changes land by fast-forward, so they form no line.",
    ),
    holdsOn([repository]),
    target_red.length > 0 && callout("failed", `The target itself fails ${target_red.join(", ")}.`),
    listing(
      "Under test",
      running.length,
      ["Changes", "Commit", "Checks", "Runners", "For"],
      running.map(({ commit, requests, checks, runners, started_at }) => [
        some(requests, 5) || "the target alone",
        code(short(commit)),
        checks.join(", "),
        runners.join(", ") || "none yet",
        age(started_at),
      ]),
    ),
    listing(
      "In line",
      line.length,
      ["Request", "Place", "Why it waits", "Builder"],
      line
        .slice(from, from + ROWS)
        .map(({ request_id, title, why, builder }, i) => [
          titled(name, request_id, title),
          String(from + i + 1),
          why,
          builder,
        ]),
    ),
    pager({ page: "queue", query }, "from", from + ROWS < line.length ? from + ROWS : null),
    listing(
      "Jobs in hand",
      jobs.length,
      ["Job", "Requirement", "Commit", "Held by"],
      jobs
        .slice(0, ROWS)
        .map(({ id, requirement, commit, holder }) => [code(id), requirement, code(short(commit)), holder]),
    ),
  ];
});
