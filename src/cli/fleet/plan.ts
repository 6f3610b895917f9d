import { accessSync, constants, statSync } from "node:fs";
import { parse, resolve } from "node:path";
import { GateError } from "../../errors.ts";
import { keyFileOf, keyFileText, type Profile } from "../../home/enrol.ts";
import type { HomeFile } from "../../home/init.ts";
import { type Duties, REVIEW_TEAMS, scalar } from "../../home/init-policy.ts";
import { name as validName } from "../../records/fields.ts";
import { generateKey, type PrivateJwk } from "../../records/signer.ts";
import { PRESETS, type Preset } from "../../review/settings.ts";

/** One developer's fleet, as the files of a new home. Nothing is written here. */

export interface FleetChoices {
  person: string;
  builders: number;
  /** Each a preset, or the path of a program. */
  reviewers: string[];
  check?: string;
  network: string[];
  /** The folder for the private keys. */
  keys: string;
}

export interface Member extends Profile {
  key: PrivateJwk;
}

export interface Reviewer {
  name: string;
  review: Duties["reviews"][number];
  preset?: Preset;
  /** The text of its settings. */
  text: string;
}

export interface FleetPlan {
  /** The person comes first. */
  members: Member[];
  reviewers: Reviewer[];
  duties: Duties;
  files: HomeFile[];
  settings: string;
}

const RUNNER = "runner";

export const reviewerFileOf = (name: string): string => `reviewers/${name}.yaml`;

const isPreset = (word: string): word is Preset => Object.hasOwn(PRESETS, word);

const presetText = (preset: Preset): string => `\
preset: ${preset}

# A review whose cost is not reported counts in full. Past the day's budget, reviews wait for 00:00 UTC.
budget: { review_usd: 2, day_usd: 50 }
`;

const programText = (path: string): string => `\
# It reads a packet on standard input and prints {"findings": [...]}. Add hosts and env for what it must reach.
command: [${JSON.stringify(path)}]
`;

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Reviewers take the two passes in turn, so that with two of them every change gets both. */
function reviewerOf(word: string, index: number): Reviewer {
  const review = index % 2 === 0 ? "correctness" : "security";
  if (isPreset(word)) return { name: word, review, preset: word, text: presetText(word) };
  if (word.includes("/") && isProgram(word))
    return { name: parse(word).name, review, text: programText(resolve(word)) };
  const remedy = `Give ${Object.keys(PRESETS).join(" or ")}, or the path of an executable file, such as ./review.sh`;
  throw new GateError("usage", `The reviewer "${word}" is neither a preset nor a program.`, remedy);
}

/** Names that differ only in case would share a file on some disks. */
function assertDistinct(names: string[]): void {
  const folded = names.map((name) => name.toLowerCase());
  const twice = names.find((name, i) => folded.indexOf(name.toLowerCase()) !== i);
  const invalid = names.find((name) => !validName.safeParse(name).success);
  const remedy = "A scripted reviewer is named after its file. Rename that, or give the person another --name";
  if (twice) throw new GateError("usage", `Two members of the fleet would be named ${twice}.`, remedy);
  if (invalid) throw new GateError("usage", `${invalid} cannot be an identity's name.`, remedy);
}

const settingsText = ({ keys, check }: FleetChoices, reviewers: Reviewer[]): string => `
# What gate serve --workers runs. Each has its private key in this folder, and a reviewer its settings in reviewers/.
workers:
  keys: ${scalar(keys)}
  runners: [${check ? RUNNER : ""}]
  reviewers: [${reviewers.map(({ name }) => scalar(name)).join(", ")}]

# To be told when only a person is missing, and of a bypass or a freeze:
# notify:
#   chat: { url_file: chat.url } # a webhook, whose address is in secrets/api/chat.url
#   desk: { command: [./notify.sh] } # reads the event as JSON on standard input
`;

export function planFleet(choices: FleetChoices): FleetPlan {
  const { person: owner, check: run, network } = choices;
  const builders = Array.from({ length: choices.builders }, (_, i) => `builder-${i + 1}`);
  const reviewers = choices.reviewers.map(reviewerOf);
  const profiles: Profile[] = [
    { name: owner, kind: "human", roles: ["approver", "operator"] },
    ...builders.map((name): Profile => ({ name, kind: "agent", roles: ["builder"], owner })),
    ...reviewers.map(({ name, review, preset }): Profile => {
      const family = preset && PRESETS[preset].family;
      return { name, kind: "agent", roles: ["reviewer"], teams: [REVIEW_TEAMS[review]], owner, family };
    }),
    ...(run ? [{ name: RUNNER, kind: "service", roles: ["runner"], owner } satisfies Profile] : []),
  ];
  assertDistinct(profiles.map(({ name }) => name));
  const members = profiles.map((profile) => ({ ...profile, key: generateKey() }));
  const reviews = [...new Set(reviewers.map(({ review }) => review))];
  return {
    members,
    reviewers,
    duties: { builders, check: run ? { run, network } : undefined, reviews },
    files: [
      ...members.map(({ key, ...profile }) => ({ file: keyFileOf(profile.name), text: keyFileText(profile, key) })),
      ...reviewers.map(({ name, text }) => ({ file: reviewerFileOf(name), text })),
    ],
    settings: settingsText(choices, reviewers),
  };
}
