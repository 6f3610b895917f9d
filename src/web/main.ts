import { GateError, isRefusalCode, messageOf, REFUSALS } from "../errors.ts";
import type { Me } from "../views/gate.ts";
import { type Address, currentAddress, hrefOf } from "./address.ts";
import { get, takeToken } from "./api.ts";
import { type Child, h, update } from "./dom.ts";
import { inboxPage, requestsPage } from "./lists.ts";
import type { Page } from "./parts.ts";
import { queuePage } from "./queue.ts";
import { requestPage } from "./request.ts";
import { trendsPage } from "./trends.ts";

const PAGES = new Map<string, { draw: Page; tab?: string; refreshMs: number }>([
  ["inbox", { draw: inboxPage, tab: "Needs me", refreshMs: 5000 }],
  ["queue", { draw: queuePage, tab: "Queue", refreshMs: 2000 }],
  ["requests", { draw: requestsPage, tab: "Requests", refreshMs: 5000 }],
  ["trends", { draw: trendsPage, tab: "Trends", refreshMs: 60_000 }],
  ["request", { draw: requestPage, refreshMs: 3000 }],
]);

const RETRY_MS = 5000;
/** A refresh is followed by a rest this many times as long, up to a limit, so that a busy gate is asked less often. */
const REST = { factor: 20, mostMs: 60_000 };

const [header, notice, main] = ["header", "#notice", "main"].map((selector) => document.querySelector(selector)) as [
  HTMLElement,
  HTMLElement,
  HTMLElement,
];

let timer: ReturnType<typeof setTimeout> | undefined;
/** Counts refreshes, so that a slow one never draws over a later one. */
let turn = 0;
/** The address of what is on the screen. */
let shown: string | undefined;

function headerOf({ page, query }: Address, me?: Me): HTMLElement {
  const tabs = [...PAGES].map(
    ([name, { tab }]) =>
      tab &&
      h("a", { href: hrefOf(name, { repository: query.repository }), "aria-current": name === page && "page" }, tab),
  );
  return h(
    "header",
    {},
    h("strong", {}, h("img", { src: "icon.svg", alt: "" }), "promotion-gate"),
    me && [h("nav", { "aria-label": "Views" }, tabs), h("span", { class: "quiet" }, `${me.name}, read-only`)],
  );
}

function show(content: Child): void {
  const wanted = h("main", { tabindex: -1 }, content);
  const isFiltering = document.activeElement?.closest("form");
  const hasMoved = shown !== undefined && shown !== location.hash && !isFiltering;
  if (hasMoved) main.replaceChildren();
  update(main, wanted);
  // After Back, filters that were kept for their focus would still show what had been chosen.
  if (shown !== location.hash) main.querySelector("form")?.reset();
  document.title = `${main.querySelector("h1")?.textContent} · promotion-gate`;
  shown = location.hash;
  if (!hasMoved) return;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Returns whether to try again. What the gate will no longer show is taken off the screen. */
function showFailure(error: unknown): boolean {
  const { code, message, remedy } =
    error instanceof GateError ? error : new GateError("internal_error", messageOf(error), "Please report this fault.");
  const status = isRefusalCode(code) ? REFUSALS[code] : 503;
  const isPassing = status >= 429;
  if (isPassing && shown === location.hash) {
    notice.textContent = "The gate is not answering, so this page may be out of date. It keeps trying.";
    return true;
  }
  notice.textContent = "";
  if (status === 401) update(header, headerOf(currentAddress()));
  const title = status === 401 ? "Signed out" : "This cannot be shown";
  show(h("div", { class: "failure", role: "alert" }, h("h1", {}, title), h("p", {}, message), h("p", {}, remedy)));
  return isPassing;
}

async function refresh(): Promise<void> {
  clearTimeout(timer);
  takeToken();
  const [mine, start, address] = [++turn, performance.now(), currentAddress()];
  const page = PAGES.get(address.page);
  try {
    const me = await get<Me>(["me"]);
    if (mine === turn) update(header, headerOf(address, me));
    if (!page) throw new GateError("not_found", "The dashboard has no such page.", "Choose one above.");
    const content = await page.draw(address.query, me);
    if (mine !== turn) return;
    notice.textContent = "";
    show(content);
    refreshIn(Math.max(page.refreshMs, Math.min(REST.factor * (performance.now() - start), REST.mostMs)));
  } catch (error) {
    if (mine === turn && showFailure(error)) refreshIn(RETRY_MS);
  }
}

/** A tab that no one can see asks nothing. */
function refreshIn(milliseconds: number): void {
  timer = setTimeout(() => document.hidden || refresh(), milliseconds);
}

function applyFilters(event: Event): void {
  event.preventDefault();
  const form = (event.target as Element).closest("form");
  if (form) location.hash = hrefOf(currentAddress().page, Object.fromEntries(new FormData(form)) as Address["query"]);
}

/** The command is selected first, since a page on plain HTTP has no clipboard. */
async function copyCommand({ target }: Event): Promise<void> {
  const text = target instanceof HTMLButtonElement && target.previousElementSibling;
  if (!text) return;
  getSelection()?.selectAllChildren(text);
  await navigator.clipboard?.writeText(text.textContent);
}

addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
main.addEventListener("change", applyFilters);
main.addEventListener("submit", applyFilters);
main.addEventListener("click", copyCommand);
refresh();
