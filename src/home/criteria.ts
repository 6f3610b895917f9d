import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { GateError } from "../errors.ts";
import { pattern } from "../policy/pattern-syntax.ts";
import { name } from "../records/fields.ts";
import type { Charter, Criteria, Standard } from "../views/criteria.ts";
import { readText } from "./text-file.ts";
import { parseYaml, valueOrThrow } from "./yaml.ts";

const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
const SHIPPED = ["correctness", "security"];

const OPENING = /^\s*---[ \t]*\n/;
const FRONT_MATTER = /^(\s*)---[ \t]*(\n.*?)^---[ \t]*$/ms;

const coverage = z.strictObject({
  paths: z.array(pattern).min(1).default(["*"]),
  repositories: z.array(name).min(1).optional(),
});

/** A link that leads nowhere is there, and cannot be read. It must not pass for a file that nobody wrote. */
const isThere = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

const invalid = (problem: string, remedy: string): GateError => new GateError("config_invalid", problem, remedy);

function markdown(dir: string, file: string): string {
  const saved = valueOrThrow(readText(join(dir, file), file), "config_invalid");
  const text = saved.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  if (text.trim() === "") throw invalid(`${file} is empty.`, "Write it, or remove it.");
  return text;
}

function charterIn(dir: string, review: string): Charter {
  return { review, shipped: dir === PACKAGE, text: markdown(dir, `charters/${review}.md`).trim() };
}

function standardIn(home: string, file: string): Standard & { repositories?: string[] } {
  const text = markdown(home, file);
  if (!OPENING.test(text)) return { name: file, ...coverage.parse({}), text: text.trim() };
  const [whole, blank = "", yaml] = FRONT_MATTER.exec(text) ?? [];
  if (!whole) throw invalid(`The front matter of ${file} does not end.`, "Close it with a line of three hyphens.");
  const covered = valueOrThrow(parseYaml(coverage, file, blank + yaml), "config_invalid");
  return { name: file, ...covered, text: text.slice(whole.length).trim() };
}

/** For a review that no gate has a say in. */
export const shippedCriteria = (): Criteria => ({
  charters: SHIPPED.map((review) => charterIn(PACKAGE, review)),
  standards: [],
});

/** The home's charters and standards as they are now. One that cannot be read stops reviews: none goes without it. */
export function criteriaOf(home: string, repository: string, reviews: string[]): Criteria {
  const charters = reviews.flatMap((review) => {
    if (isThere(join(home, "charters", `${review}.md`))) return charterIn(home, review);
    return SHIPPED.includes(review) ? charterIn(PACKAGE, review) : [];
  });
  const folder = join(home, "standards");
  const standards = (isThere(folder) ? readdirSync(folder) : [])
    .filter((file) => /^[^.].*\.md$/i.test(file))
    .sort()
    .map((file) => standardIn(home, `standards/${file}`))
    .flatMap(({ repositories = [repository], ...standard }) => (repositories.includes(repository) ? standard : []));
  return { charters, standards };
}
