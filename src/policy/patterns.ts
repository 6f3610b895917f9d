import { Globs, plainName } from "./globs.ts";

/** Finds the values of the patterns that match a path. A value may come more than once. */
export interface Matcher<T> {
  /** `isLink` says that the path is a submodule or a symlink, which `dir/` matches as if it were that folder. */
  matches(path: string, isLink?: boolean): readonly T[];
}

export type Labelled<T> = readonly [pattern: string, value: T];

/** Patterns that permit match exactly, so that no other spelling of a path gains what they allow. */
export function permitting(patterns: readonly string[]): (path: string) => boolean {
  const matcher = exactMatcher(patterns.map((pattern) => [pattern, true]));
  return (path) => matcher.matches(path).length > 0;
}

export const exactMatcher = <T>(patterns: readonly Labelled<T>[]): Matcher<T> => new PatternTree(patterns);

/** For patterns that add requirements: it matches every spelling that some file system takes for the same path. */
export function wideMatcher<T>(patterns: readonly Labelled<T>[]): Matcher<T> {
  const folded = exactMatcher(patterns.map(([pattern, value]) => [fold(pattern), value]));
  let exact: Matcher<T> | undefined;
  return {
    matches(path, isLink) {
      if (!BEYOND_ASCII.test(path)) return folded.matches(path.toUpperCase(), isLink);
      // Folding can change how many characters a name has (ß is SS), and that must not lose the match of a `?`.
      exact ??= exactMatcher(patterns);
      return [...folded.matches(fold(path), isLink), ...exact.matches(path, isLink)];
    },
  };
}

const BEYOND_ASCII = /[\u0080-\uffff]/;

/** Upper case comes last because lower case depends on a letter's neighbours. HFS+ skips invisible characters. */
function fold(text: string): string {
  if (!BEYOND_ASCII.test(text)) return text.toUpperCase();
  const visible = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return visible.normalize("NFD").toLowerCase().toUpperCase().normalize("NFC");
}

/** The segments to follow from the root, and whether the pattern takes the path that they end at, or those below. */
function parse(pattern: string): { segments: string[]; itself: boolean; below: boolean } {
  const written = pattern.split("/").filter(Boolean);
  if (written.length === 0) return { segments: [], itself: false, below: false };

  const isFolder = pattern.endsWith("/") || written.at(-1) === "**";
  const floats = written.length === 1 && !pattern.startsWith("/");
  const segments = (floats ? ["**", ...written] : written).filter((s, i, all) => s !== "**" || all[i - 1] !== "**");
  if (segments.at(-1) === "**") segments.pop();
  // Unlike in .gitignore, `docs/*` stops at the folder's own files.
  return { segments, itself: !isFolder, below: isFolder || written.at(-1) !== "*" };
}

class Node<T> {
  named: Map<string, Node<T>> | undefined;
  globs: Globs<Node<T>> | undefined;
  /** Where `**` leads. That node stays in play at every depth below. */
  deep: Node<T> | undefined;
  readonly itself: T[] = [];
  readonly below: T[] = [];

  /** Adds the nodes that a name leads to from here. */
  follow(name: string, found: Node<T>[]): void {
    const named = this.named?.get(name);
    if (named) found.push(named);
    this.globs?.collect(name, found);
  }

  child(segment: string): Node<T> {
    if (segment === "**") {
      this.deep ??= new Node();
      return this.deep;
    }
    const name = plainName(segment);
    if (name === undefined) {
      this.globs ??= new Globs();
      return this.globs.ensure(segment, () => new Node());
    }
    this.named ??= new Map();
    const child = this.named.get(name) ?? new Node();
    this.named.set(name, child);
    return child;
  }
}

/** How matching stands inside one folder. */
interface Folder<T> {
  /** Its path with a final slash; empty for the root. */
  prefix: string;
  parent: Folder<T> | undefined;
  /** The nodes that a name in this folder may go on from: those just reached, and every `**` met on the way. */
  reached: Node<T>[];
  deep: Node<T>[];
  /** The values that everything in it has. */
  values: T[];
}

/** All patterns in one tree of segments, walked once for a path, so that cost does not follow their number. */
class PatternTree<T> implements Matcher<T> {
  /** The folder of the last path. Git lists paths in order, so the next one mostly needs only its last step. */
  #folder: Folder<T>;

  constructor(patterns: readonly Labelled<T>[]) {
    const root = new Node<T>();
    for (const [pattern, value] of patterns) {
      const { segments, itself, below } = parse(pattern);
      const end = segments.reduce((node, segment) => node.child(segment), root);
      if (itself) end.itself.push(value);
      if (below) end.below.push(value);
    }
    this.#folder = enter(undefined, "", [root]);
  }

  matches(path: string, isLink = false): readonly T[] {
    let folder = this.#folder;
    while (folder.parent && !path.startsWith(folder.prefix)) folder = folder.parent;
    for (let end = path.indexOf("/", folder.prefix.length); end >= 0; end = path.indexOf("/", end + 1)) {
      folder = enter(folder, path.slice(0, end + 1), step(folder, path.slice(folder.prefix.length, end)));
    }
    this.#folder = folder;

    let values = folder.values;
    for (const node of step(folder, path.slice(folder.prefix.length))) {
      if (node.itself.length > 0) values = [...values, ...node.itself];
      if (isLink) values = [...values, ...node.below];
    }
    return values;
  }
}

function step<T>(folder: Folder<T>, name: string): Node<T>[] {
  const found: Node<T>[] = [];
  for (const node of folder.reached) node.follow(name, found);
  for (const node of folder.deep) node.follow(name, found);
  return found;
}

function enter<T>(parent: Folder<T> | undefined, prefix: string, reached: Node<T>[]): Folder<T> {
  const deep: Node<T>[] = [];
  const values: T[] = [];
  for (const node of reached) {
    if (node.deep) deep.push(node.deep);
    for (const value of node.below) values.push(value);
  }
  return { prefix, parent, reached, deep: union(parent?.deep, deep), values: union(parent?.values, values) };
}

const union = <T>(old: T[] = [], added: T[]): T[] => (added.length > 0 ? [...new Set(old.concat(added))] : old);
