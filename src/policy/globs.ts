/** An escaped character, a run of stars, or any other one character. */
const TOKEN = /\\.|\*+|./gsu;

const isWildcard = (token: string): boolean => token === "?" || token.startsWith("*");
const literalOf = (token: string): string => token.replace(/^\\(?=.)/s, "");

/** The literal text between the wildcards of one segment of a pattern. A plain name is a single run. */
export function literalRuns(glob: string): string[] {
  if (!/[\\*?]/.test(glob)) return [glob];
  const runs = [""];
  for (const token of glob.match(TOKEN) ?? []) {
    if (isWildcard(token)) runs.push("");
    else runs[runs.length - 1] += literalOf(token);
  }
  return runs;
}

/**
 * The text after each star but the last is taken at its first occurrence, inside a lookahead, which the engine never
 * re-enters. So `*a*a*a*b` costs the product of the two lengths at worst, not a power of them.
 */
function expressionOf(glob: string): RegExp {
  const parts = [""];
  for (const token of glob.match(TOKEN) ?? []) {
    if (token.startsWith("*")) parts.push("");
    else parts[parts.length - 1] += token === "?" ? "." : literalOf(token).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  }
  const [first, ...rest] = parts;
  const later = rest.map((part, i) => (i === rest.length - 1 ? `.*${part}` : `(?=(.*?${part}))\\${i + 1}`));
  return new RegExp(`^${first}${later.join("")}$`, "su");
}

interface Glob<T> {
  text: string;
  value: T;
  expression?: RegExp;
  /** The search that last tried it, so that a name that repeats its clue does not try it twice. */
  search: number;
}

/** A trie of clues: pieces of literal text that a name must hold for a glob to be worth trying. */
interface Clue<T> {
  next?: Map<number, Clue<T>>;
  globs?: Glob<T>[];
}

const CLUE_LENGTH = 24;

/** Wildcard segments, such as `*.md`, indexed so that a name is tried against few of them. */
export class Globs<T> {
  readonly #values = new Map<string, T>();
  readonly #root: Clue<T> = {};
  #searches = 0;

  /** The value of this glob, made on first use. */
  ensure(text: string, make: () => T): T {
    const known = this.#values.get(text);
    if (known) return known;
    const value = make();
    this.#values.set(text, value);

    // The least used clue, and of those the longest: a thousand globs that end in `.ts` must not all hang on it.
    const runs = literalRuns(text).filter(Boolean);
    const clues = runs.sort((a, b) => b.length - a.length).map((run) => this.#clue(run.slice(-CLUE_LENGTH)));
    const [clue = this.#root] = clues.sort((a, b) => (a.globs?.length ?? 0) - (b.globs?.length ?? 0));
    clue.globs ??= [];
    clue.globs.push({ text, value, search: 0 });
    return value;
  }

  /** Adds the value of each glob that matches the name. */
  collect(name: string, found: T[]): void {
    this.#searches++;
    if (this.#root.globs) this.#try(this.#root.globs, name, found);
    for (let start = 0; start < name.length; start++) {
      let clue: Clue<T> | undefined = this.#root;
      for (let at = start; clue && at < name.length; at++) {
        clue = clue.next?.get(name.charCodeAt(at));
        if (clue?.globs) this.#try(clue.globs, name, found);
      }
    }
  }

  #try(globs: Glob<T>[], name: string, found: T[]): void {
    for (const glob of globs) {
      if (glob.search === this.#searches) continue;
      glob.search = this.#searches;
      glob.expression ??= expressionOf(glob.text);
      if (glob.expression.test(name)) found.push(glob.value);
    }
  }

  #clue(text: string): Clue<T> {
    let clue = this.#root;
    for (let at = 0; at < text.length; at++) {
      clue.next ??= new Map();
      const next = clue.next.get(text.charCodeAt(at)) ?? {};
      clue.next.set(text.charCodeAt(at), next);
      clue = next;
    }
    return clue;
  }
}
