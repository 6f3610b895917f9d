import { plural, short, some } from "../../text.ts";
import type { AuditLog, Exposed, Exposure, Happening, Stories, Story } from "../../views/audit.ts";
import { indented, type Line, type Span, section, styled, table } from "../lines.ts";

const SUMMARY_LENGTH = 300;

const time = (at: string): Span => styled("dim", at.replace(/\.\d+Z$/, "Z"));

const told = ({ kind, identity, summary }: Happening): Span[] => [
  kind === "override" || kind === "move" ? styled("red", kind) : kind,
  identity ?? styled("dim", "(gate)"),
  summary.length > SUMMARY_LENGTH ? `${summary.slice(0, SUMMARY_LENGTH)}...` : summary,
];

const timeline = (events: Happening[]): Line[] => table(events.map((event) => [time(event.at), ...told(event)]));

const requestLines = ({ repository, request_id, title, builder, state, paths, events }: Story): Line[] => [
  [styled("bold", `${request_id}: ${title}`)],
  `By ${builder} in ${repository}, ${state}. It changes ${some(paths, 10)}`,
  ...indented(timeline(events)),
];

export function storyLines({ requests, moves, more }: Stories): Line[] {
  const blocks = [
    ...requests.map(requestLines),
    ...(moves.length ? [["The target was found at this commit:", ...indented(timeline(moves))]] : []),
    ...(more ? [["There are older ones. To see them, raise --limit"]] : []),
  ];
  return blocks.flatMap((block, i) => (i > 0 ? ["", ...block] : block));
}

export function logLines({ entries, next }: AuditLog): Line[] {
  if (entries.length === 0) return ["No entry matches."];
  const about = ({ repository, request_id }: Happening): string => [repository, request_id].filter(Boolean).join("/");
  return [
    ...(next ? [styled("dim", `For older ones, add --before ${next}`)] : []),
    ...table(entries.map((entry) => [String(entry.seq), time(entry.at), about(entry), ...told(entry)])),
  ];
}

const exposedRow = ({ at, repository, request_id, commit, records, title }: Exposed): Span[] => [
  time(at),
  `${repository}/${request_id}`,
  short(commit),
  [...new Set(records.map(({ kind }) => kind))].join(", "),
  title,
];

export function exposureLines({ identity, total, changes }: Exposure): Line[] {
  const rows = (decisive: boolean): Line[] =>
    table(changes.filter(({ without }) => (without !== null) === decisive).map(exposedRow));
  return [
    `${plural(total, "change")} landed on the word of ${identity}.`,
    ...(total > changes.length ? [`These are the latest ${changes.length}. For others, give --limit or --until`] : []),
    ...section(`Would not have landed without ${identity}`, rows(true)),
    ...section("Would have landed anyway", rows(false)),
  ];
}
