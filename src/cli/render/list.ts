import { plural, short, some } from "../../text.ts";
import type { RepositoryView } from "../../views/gate.ts";
import type { Queue } from "../../views/jobs.ts";
import type { Status } from "../../views/status.ts";
import { type Line, section, styled, table } from "../lines.ts";
import { isOverridden, stateOf } from "./status.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
] as const;

const TITLE_LENGTH = 60;

function ageOf(time: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

const clipped = (title: string): string => {
  const chars = [...title];
  return chars.length > TITLE_LENGTH ? `${chars.slice(0, TITLE_LENGTH - 3).join("")}...` : title;
};

function whyOf({ state, conditions }: Status): string {
  if (conditions.some(isOverridden)) return "OVERRIDDEN";
  const wanted = state === "blocked" ? "failed" : state;
  const holding = conditions
    .filter((condition) => condition.status !== "passed")
    .filter(({ status }) => status === wanted);
  return some(holding.map(({ name, kind, code }) => (kind ? name : code)));
}

export function requestTable(requests: Status[]): Line[] {
  const heads = ["REQUEST", "REPOSITORY", "BUILDER", "AGE", "STATE", "HELD BY", "TITLE"].map((head) =>
    styled("dim", head),
  );
  const rows = requests.map((status) => [
    status.request_id,
    status.repository,
    status.builder,
    ageOf(status.closed_at ?? status.proposed_at),
    stateOf(status),
    whyOf(status),
    clipped(status.title),
  ]);
  return table([heads, ...rows]);
}

export const holdLines = (repositories: RepositoryView[]): Line[] =>
  repositories.flatMap(({ name, holds }) =>
    section(
      `Nothing lands in ${name}`,
      holds.flatMap(({ code, reason, remedy }) => [
        [`${reason} `, styled("dim", `(${code})`)],
        [styled("cyan", "next: "), remedy],
      ]),
    ),
  );

export function queueLines(repository: string, { line, running, target_red, jobs }: Queue): Line[] {
  const red = target_red.length > 0 ? [styled("red", `The target itself fails ${target_red.join(", ")}.`)] : [];
  const waiting = line.map(({ request_id, why }, index) => [`${index + 1}.`, request_id, why]);
  const runs = running.map(({ commit, requests, checks, runners, started_at }) => [
    short(commit),
    `${checks.join(", ")} on ${runners.join(", ") || "no runner yet"}`,
    `for ${ageOf(started_at)}`,
    `${plural(requests.length, "change")}: ${some(requests, 5)}`,
  ]);
  const held = jobs.map(({ id, holder, requirement, commit }) => [
    id,
    `${holder} has ${requirement} of ${short(commit)}`,
  ]);
  return [
    ...section(`In line for ${repository}`, [...red, ...table(waiting)]),
    ...section(`Under test for ${repository}`, table(runs)),
    ...section(`Jobs in hand for ${repository}`, table(held)),
  ];
}
