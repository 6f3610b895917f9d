import type { Identity } from "./identity.ts";
import type { Keyring } from "./keyring.ts";
import { asMeant, MAX_PATTERN_LENGTH } from "./pattern-syntax.ts";
import { exactMatcher, type Matcher } from "./patterns.ts";

/** The first of these that exists is the one in force. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"] as const;

export interface Ownership {
  /** As written; empty when unowned. For a line that cannot be read, one note that says so and maps to no one. */
  owners: string[];
  paths: string[];
}

interface Line {
  number: number;
  patterns: string[];
  owners: string[];
}

/** Groups paths by their owners. `links` are those that are submodules or symlinks, which `dir/` owns too. */
export function ownersOf(text: string | undefined, paths: string[], links?: ReadonlySet<string>): Ownership[] {
  const matcher = matcherOf(text ?? "");
  const groups = new Map<string, Ownership>();
  for (const path of new Set(paths)) {
    let last: Line | undefined;
    for (const line of matcher.matches(path.normalize(), links?.has(path))) {
      if (!last || line.number > last.number) last = line;
    }
    const owners = last?.owners ?? [];
    const key = owners.join(" ");
    const group = groups.get(key) ?? { owners: [...owners], paths: [] };
    groups.set(key, group);
    group.paths.push(path);
  }
  return [...groups.values()];
}

/** Who an owner is here, whatever their roles. Forges ignore the letter case of logins, teams and addresses. */
export function identitiesOf(owner: string, keyring: Keyring): Identity[] {
  const written = owner.toLowerCase();
  const isAmong = (wanted: string, names: string[]) => names.some((name) => name.toLowerCase() === wanted);
  if (!written.startsWith("@")) return keyring.identities.filter(({ emails }) => isAmong(written, emails));

  const team = /^@[^/]+\/([^/]+)$/.exec(written)?.[1];
  if (team) return keyring.identities.filter(({ teams }) => isAmong(team, teams));

  const login = written.slice(1);
  const declared = keyring.byLogin(login);
  if (declared) return [declared];
  return keyring.identities.filter(({ name, logins }) => logins.length === 0 && name.toLowerCase() === login);
}

/** Every open change of a repository asks about the same text in turn. */
let latest: { text: string; matcher: Matcher<Line> } | undefined;

function matcherOf(text: string): Matcher<Line> {
  if (latest?.text !== text) {
    const matcher = exactMatcher(linesOf(text).flatMap((line) => line.patterns.map((p) => [p, line] as const)));
    latest = { text, matcher };
  }
  return latest.matcher;
}

function linesOf(text: string): Line[] {
  if (text.includes("\0")) return [{ number: 1, patterns: ["*"], owners: ["(CODEOWNERS is not saved as UTF-8)"] }];
  const lines = text.normalize().split(/\r\n?|\n/);
  return lines.flatMap((line, index) => readLine(line, index + 1) ?? []);
}

/**
 * GitHub skips a line that it cannot read, which leaves its paths to an earlier and usually broader owner. Here the
 * line keeps the paths that it seems to mean, under an owner that nobody is, so a change to them is held.
 */
function readLine(text: string, number: number): Line | undefined {
  const [pattern, ...owners] = text.replace(/(?:^|(?<!\\)\s)#.*/s, "").match(/(?:\\ |\S)+/g) ?? [];
  if (pattern === undefined) return undefined;

  const unreadable = (patterns: string[]): Line => ({
    number,
    patterns: patterns.map((written) => (written.length > MAX_PATTERN_LENGTH ? "*" : asMeant(written))),
    owners: [`(line ${number} of CODEOWNERS cannot be read)`],
  });
  // Either an owner lacks its @, or the path has a space that is not escaped.
  const firstOwner = owners.findIndex((owner) => owner.includes("@"));
  const strays = firstOwner < 0 ? owners : owners.slice(0, firstOwner);
  if (strays.length > 0) return unreadable([pattern, [pattern, ...strays].join(" ")]);
  if (pattern.length > MAX_PATTERN_LENGTH || asMeant(pattern) !== pattern) return unreadable([pattern]);
  return { number, patterns: [pattern], owners };
}
