import { plural } from "../text.ts";
import type { ReviewerTrend, Trends } from "../views/trends.ts";
import { get } from "./api.ts";
import { type Child, h, svg } from "./dom.ts";
import { duration, empty, perRepository, quiet, section, table } from "./parts.ts";

/** Times to land run from a second to weeks, so their axis is logarithmic, and spans only the ticks that it needs. */
const TICKS = [0.01, 0.1, 1, 10, 60, 600, 3600, 21_600, 86_400, 604_800, 31_536_000];

const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;
const dollars = (usd: number): string => usd.toLocaleString("en-US", { style: "currency", currency: "USD" });
const dated = (at: string): string => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const figures = (pairs: [label: string, value: string][]): Child =>
  h(
    "dl",
    { class: "figures" },
    pairs.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );

function landingChart(landed: Trends["landed"]): Child {
  const [first, last] = [landed[0], landed.at(-1)];
  if (!first || !last) return empty("Nothing has landed yet.");
  const times = landed.map(({ seconds }) => seconds).sort((a, b) => a - b);
  const quantile = (share: number): number => times[Math.max(0, Math.ceil(share * times.length) - 1)] ?? 0;
  const ticks = TICKS.filter((_, i) => (TICKS[i + 1] ?? Infinity) >= quantile(0) && (TICKS[i - 1] ?? 0) <= quantile(1));
  const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
  const y = (seconds: number): string =>
    percent(1 - Math.log(Math.min(Math.max(seconds, low), high) / low) / (Math.log(high / low) || 1));
  const rule = (seconds: number, kind: string): Child =>
    svg("line", { class: kind, x1: 0, x2: "100%", y1: y(seconds), y2: y(seconds) });
  return [
    figures([
      ["Median", duration(quantile(0.5))],
      ["9 in 10 within", duration(quantile(0.9))],
      ["Slowest", duration(quantile(1))],
      ["Landed", String(landed.length)],
    ]),
    h(
      "figure",
      {},
      svg(
        "svg",
        { class: "scatter", role: "img", "aria-label": "The time that each change took to land, in order of landing" },
        ticks.map((tick) => [rule(tick, "grid"), svg("text", { x: -8, y: y(tick) }, duration(tick))]),
        rule(quantile(0.5), "median"),
        landed.map(({ request_id, seconds }, i) =>
          svg(
            "circle",
            { cx: percent((i + 0.5) / landed.length), cy: y(seconds), r: 3.5 },
            svg("title", {}, `${request_id}: ${duration(seconds)}`),
          ),
        ),
      ),
      h(
        "figcaption",
        {},
        quiet(dated(first.at)),
        quiet("In order of landing. The median is dashed."),
        quiet(dated(last.at)),
      ),
    ),
  ];
}

function costChart(reviewers: ReviewerTrend[]): Child {
  if (reviewers.length === 0) return empty("None of them had a review.");
  const most = reviewers[0]?.cost_usd || 1;
  const bar = (usd: number): Child =>
    svg(
      "svg",
      { class: "bar", "aria-hidden": true },
      svg("rect", { width: percent(usd / most), height: "100%", rx: 2 }),
    );
  return table(
    ["Reviewer", "Cost", "Each", "Verdicts", "Unfinished", "Unpriced"],
    reviewers.map(({ name, cost_usd, verdicts, unfinished, unpriced }) => [
      h("div", { class: "barred" }, name, bar(cost_usd)),
      verdicts > unpriced ? dollars(cost_usd) : "unknown",
      verdicts > unpriced && dollars(cost_usd / (verdicts - unpriced)),
      ...[verdicts, unfinished, unpriced].map(String),
    ]),
  );
}

export const trendsPage = perRepository("Trends", async ({ name }) => {
  const { requests, landed, reviewers } = await get<Trends>(["repositories", name, "trends"]);
  return [
    h("p", { class: "quiet" }, `Of the ${plural(requests, "request")} that closed last.`),
    section("Time from first proposal to landing", landingChart(landed)),
    section("Reviewers' cost, as they declared it", costChart(reviewers)),
  ];
});
