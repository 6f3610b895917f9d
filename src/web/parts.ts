import { some } from "../text.ts";
import type { Me } from "../views/gate.ts";
import type { Status } from "../views/status.ts";
import { type Address, hrefOf } from "./address.ts";
import { type Child, h, lines } from "./dom.ts";

/** What several pages show alike. */

/** Reads what a page needs, and draws it. It is called again for each refresh. */
export type Page = (query: Address["query"], me: Me) => Promise<Child>;

export const ROWS = 50;

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
] as const;

export function duration(seconds: number, digits = 1): string {
  if (seconds < 1 && digits > 0) return `${Math.round(seconds * 1000)}ms`;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor((seconds / size) * 10 ** digits) / 10 ** digits}${unit}`;
}

export const age = (at: string): Child =>
  h("time", { datetime: at, title: at }, duration(Math.max(0, Date.now() - Date.parse(at)) / 1000, 0));

export const quiet = (...children: Child[]): Child => h("span", { class: "quiet" }, children);
export const code = (text: string): Child => h("code", {}, text);
export const badge = (word: string, tone = word): Child => h("span", { class: `badge ${tone}` }, word);
export const empty = (text: string): Child => h("p", { class: "empty" }, text);
export const section = (title: Child, ...children: Child[]): Child => h("section", {}, h("h2", {}, title), children);

/** Someone's own words, set apart so that they cannot pass for the gate's. */
export const quote = (text?: string): Child => text && h("blockquote", {}, lines(text));

export const command = (text: string): Child =>
  h("div", { class: "command" }, code(text), h("button", { type: "button" }, "Copy"));

export const callout = (tone: string, title: Child, ...children: Child[]): Child =>
  h("div", { class: `callout ${tone}` }, h("strong", {}, title), children);

export const requestLink = (repository: string, id: string, text = id): Child =>
  h("a", { href: hrefOf("request", { repository, id }) }, text);

export function table(heads: string[], rows: Child[][]): Child {
  const row = (cells: Child[]): Child =>
    h(
      "tr",
      {},
      cells.map((cell, i) => h("td", { "data-head": heads[i] }, cell)),
    );
  const head = h(
    "tr",
    {},
    heads.map((text) => h("th", { scope: "col" }, text)),
  );
  return h("table", { class: "list" }, h("thead", {}, head), h("tbody", {}, rows.map(row)));
}

export const titled = (repository: string, id: string, title: string): Child =>
  h("div", { class: "titled" }, requestLink(repository, id, title), quiet(`${repository} / ${id}`));

function heldBy({ state, conditions }: Status): Child {
  if (conditions.some((each) => each.status === "passed" && each.overridden)) return badge("overridden", "failed");
  const holding = conditions.filter(({ status }) => status === (state === "blocked" ? "failed" : "waiting"));
  return some(holding.map((each) => (each.kind || each.status === "passed" ? each.name : each.code)));
}

export const requestTable = (requests: Status[]): Child =>
  table(
    ["Request", "State", "Held by", "Builder", "Age"],
    requests.map((status) => [
      titled(status.repository, status.request_id, status.title),
      badge(status.state),
      heldBy(status),
      status.builder,
      age(status.closed_at ?? status.proposed_at),
    ]),
  );

/** Links to the first page and the next, which differ from this one in the parameter `key`. */
export const pager = ({ page, query }: Address, key: string, next: string | number | null): Child =>
  h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    query[key] && h("a", { href: hrefOf(page, { ...query, [key]: null }) }, "First page"),
    next !== null && h("a", { href: hrefOf(page, { ...query, [key]: next }), rel: "next" }, "Next page"),
  );

export const choice = (label: string, name: string, values: string[], chosen?: string): Child =>
  h(
    "label",
    {},
    label,
    h(
      "select",
      { name },
      values.map((value) => h("option", { value, selected: value === chosen }, value || "all")),
    ),
  );

export const heading = (title: string, ...filters: Child[]): Child =>
  h("div", { class: "heading" }, h("h1", {}, title), filters.length > 0 && h("form", {}, filters));

export const holdsOn = (repositories: Me["repositories"]): Child =>
  repositories.flatMap(({ name, holds }) =>
    holds.map(({ reason, remedy }) =>
      callout("failed", `Nothing lands in ${name}`, h("p", {}, reason), h("p", {}, quiet(remedy))),
    ),
  );

/** A page about one repository at a time: the one chosen, or the first. */
export const perRepository =
  (title: string, draw: (repository: Me["repositories"][number], query: Address["query"]) => Promise<Child>): Page =>
  async (query, { repositories }) => {
    const names = repositories.map(({ name }) => name);
    const repository = repositories.find(({ name }) => name === (query.repository ?? names[0]));
    return [
      heading(title, choice("Repository", "repository", repository ? names : ["", ...names], repository?.name)),
      repository ? await draw(repository, query) : empty("There is no such repository that you may read."),
    ];
  };
