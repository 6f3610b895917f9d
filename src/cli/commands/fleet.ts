import { fetchFleet } from "../../client/findings.ts";
import { plural, some } from "../../text.ts";
import type { Fleet, ReviewerFigures, Tally } from "../../views/fleet.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Line, section, styled, table } from "../lines.ts";
import { type Printing, print } from "../output.ts";
import { duration } from "../values.ts";

interface Options extends Connection, Printing {
  since?: number;
  repository?: string;
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

const tallied = ({ raised, fixed, waived }: Tally): string => `${raised} (${fixed} fixed, ${waived} waived)`;

function costOf({ cost_usd, cost_unknown }: ReviewerFigures): string {
  if (cost_usd === null) return "unknown";
  return `$${cost_usd.toFixed(2)}${cost_unknown > 0 ? `, and unknown for ${plural(cost_unknown, "attempt")}` : ""}`;
}

function reviewerLines(figures: ReviewerFigures): Line[] {
  const { name, attempts, completed, completion_rate, latency_ms, stop_causes, models } = figures;
  const silence = figures.silent ? [styled("yellow", "In the policy, but silent")] : [];
  if (completion_rate === null) return section(name, silence);
  const stops = stop_causes.map(({ cause, count }) => `${count} ${cause}`);
  const caught = figures.would_have_landed.map(
    ({ repository, request_id, revision, needs_person }) =>
      `${repository} ${request_id} revision ${revision}${needs_person ? " (if a person approved)" : ""}`,
  );
  return section(`${name}${figures.in_policy ? "" : " (no longer in the policy)"}`, [
    ...silence,
    ...table([
      [
        "completed",
        `${completed} of ${attempts} (${Math.round(completion_rate * 100)}%)${stops.length ? `; ${some(stops, 5)}` : ""}`,
      ],
      ["latency", latency_ms ? `median ${seconds(latency_ms.median)}, p95 ${seconds(latency_ms.p95)}` : "unknown"],
      ["cost", costOf(figures)],
      ["models", some(models, 5) || "unknown"],
      ["findings", tallied(figures.findings)],
      ["raised by it alone", tallied(figures.only_its)],
      ["would have landed without it", some(caught, 5) || "nothing"],
    ]),
  ]);
}

const fleetLines = ({ since, requests, withheld, truncated, reviewers }: Fleet): Line[] => [
  `${plural(reviewers.length, "reviewer")} on ${plural(requests, "request")} since ${since.slice(0, 19)}Z`,
  ...(withheld > 0 ? [`Left out until you have given your own review: ${plural(withheld, "request")}`] : []),
  ...(truncated ? ["The oldest requests are left out. For whole figures, give a shorter --since"] : []),
  ...reviewers.flatMap(reviewerLines),
];

export default command("fleet", "operator")
  .summary("Show what each reviewer costs and contributes")
  .description(
    "Show each reviewer's completion rate, latency, cost and findings, what would have landed without it, and whether it is silent. For operators and approvers.",
  )
  .option("--since <time>", "how far back to look (default: 7d)", duration)
  .option("--repository <name>", "only this repository")
  .connected()
  .printing()
  .example("gate fleet --since 30d")
  .action(async (options: Options) => {
    const fleet = await fetchFleet(await connect(options), { seconds: options.since, repository: options.repository });
    print(options, fleet, fleetLines(fleet));
  });
