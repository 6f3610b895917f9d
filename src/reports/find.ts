import type { BigIntStats } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { isAbsolute, relative, resolve } from "node:path";
import { glob } from "tinyglobby";
import { LIMITS } from "../limits.ts";

export interface Search {
  /** Whoever wrote the folder is not trusted: nothing outside it is read. Give its real path, once its writers have ended. */
  confined?: boolean;
  /** From `existingReports`, before the command ran. A file that it did not write does not count. */
  before?: Versions;
}

type Versions = Map<string, string>;

export interface ReportFile {
  /** As shown in messages and evidence. */
  name: string;
  path: string;
}

interface Match extends ReportFile {
  stats: BigIntStats;
}

const versionOf = ({ ino, mtimeNs, size }: BigIntStats): string => `${ino} ${mtimeNs} ${size}`;
const leadsOut = (path: string): boolean => isAbsolute(path) || path.split("/").includes("..");

async function matchAt(root: string, name: string): Promise<Match | undefined> {
  try {
    const path = await realpath(resolve(root, name));
    return { name, path, stats: await stat(path, { bigint: true }) };
  } catch {
    return undefined;
  }
}

/** A file's own name is taken literally, whatever brackets or stars it holds. */
async function matches(pattern: string, root: string, confined: boolean): Promise<Match[]> {
  if (confined && leadsOut(pattern)) return [];
  const literal = await matchAt(root, pattern);
  if (literal) return [literal];
  const options = { cwd: root, dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: !confined };
  const found = await Promise.all((await glob(pattern, options)).sort().map((name) => matchAt(root, name)));
  return found.filter((match): match is Match => match !== undefined && !match.stats.isDirectory());
}

/** Notes the files that match already, such as a report that was committed or that an earlier run left. */
export async function existingReports(
  patterns: string[],
  root: string,
  { confined = false }: Search = {},
): Promise<Versions> {
  const found = await Promise.all(patterns.map((pattern) => matches(pattern, root, confined)));
  return new Map(found.flat().map(({ path, stats }) => [path, versionOf(stats)]));
}

function whyUnfit({ path, stats }: Match, confinedTo: string | undefined): string | undefined {
  if (confinedTo && leadsOut(relative(confinedTo, path))) return "leads out of the checkout";
  if (stats.isDirectory()) return "is a folder: name the files in it, as in reports/*.xml";
  if (!stats.isFile()) return "is not a regular file";
  if (stats.size > LIMITS.reportBytes)
    return `is too large: over ${LIMITS.reportBytes / 2 ** 20} MiB. Split it in shards`;
  return undefined;
}

/** The files that are safe to read, each once. Every pattern must find one. `root` holds no symlink. */
export async function findReports(
  patterns: string[],
  root: string,
  { confined = false, before }: Search,
): Promise<{ files: ReportFile[]; problems: string[] }> {
  const problems: string[] = [];
  const files = new Map<string, ReportFile>();
  for (const pattern of patterns) {
    const found = await matches(pattern, root, confined);
    const fresh = found.filter(({ path, stats }) => before?.get(path) !== versionOf(stats));
    if (confined && leadsOut(pattern)) problems.push(`${pattern} leads out of the checkout`);
    else if (found.length === 0) problems.push(`${pattern} matches no file`);
    else if (fresh.length === 0) problems.push(`${pattern} matches only what was there before the command ran`);
    for (const match of fresh) {
      const unfit = whyUnfit(match, confined ? root : undefined);
      if (unfit) problems.push(`${match.name} ${unfit}`);
      else files.set(match.path, { name: match.name.replace(`${root}/`, ""), path: match.path });
    }
  }
  return { files: [...files.values()], problems };
}
