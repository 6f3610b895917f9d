import type { StatusList } from "../views/status.ts";
import { get } from "./api.ts";
import { h } from "./dom.ts";
import { choice, command, empty, heading, holdsOn, type Page, pager, quiet, ROWS, requestTable } from "./parts.ts";

const STATES = ["open", "waiting", "blocked", "queued", "closed", "promoted", "withdrawn"];

export const inboxPage: Page = async (query, { repositories }) => {
  const { proposals, next } = await get<StatusList>(["inbox"], { cursor: query.cursor, limit: ROWS });
  const advice = quiet("These have passed their checks and reviews. To decide on each in turn:");
  return [
    heading("Needs me"),
    holdsOn(repositories),
    proposals.length > 0
      ? [h("div", { class: "advice" }, advice, command("gate inbox")), requestTable(proposals)]
      : empty("Nothing waits for your approval."),
    pager({ page: "inbox", query }, "cursor", next),
  ];
};

export const requestsPage: Page = async (query, { repositories }) => {
  const { repository, state, id, cursor } = query;
  const filter = { repository, state, request_id: id?.trim(), cursor, limit: ROWS };
  const { proposals, next } = await get<StatusList>(["proposals"], filter);
  return [
    heading(
      "Requests",
      choice("Repository", "repository", ["", ...repositories.map(({ name }) => name)], repository),
      choice("State", "state", STATES, state),
      h("label", {}, "Id", h("input", { name: "id", type: "search", value: id, placeholder: "exact, in any state" })),
    ),
    proposals.length > 0 ? requestTable(proposals) : empty(next ? "None on this page." : "No request matches."),
    pager({ page: "requests", query }, "cursor", next),
  ];
};
