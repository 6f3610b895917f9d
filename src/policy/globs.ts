const ANY_TEXT = Symbol("*");
const ANY_CHARACTER = Symbol("?");

type Token = string | typeof ANY_TEXT | typeof ANY_CHARACTER;

/** Splits one segment of a pattern into wildcards and the literal text between them. */
function tokensOf(glob: string): Token[] {
  return (glob.match(/\*+|\?|(?:[^\\*?]+|\\.?)+/gs) ?? []).map((text) => {
    if (text === "?") return ANY_CHARACTER;
    return text.startsWith("*") ? ANY_TEXT : unescaped(text);
  });
}

const unescaped = (text: string): string => (text.includes("\\") ? text.replace(/\\(.)/gs, "$1") : text);

/** The one name that a segment stands for, if it has no wildcard. */
export const plainName = (segment: string): string | undefined =>
  /[*?]/.test(segment) && tokensOf(segment).some((token) => typeof token !== "string") ? undefined : unescaped(segment);

/** Only the latest star ever takes more text, so `*a*a*a*b` costs the product of the two lengths at worst. */
function fits(tokens: Token[], name: string): boolean {
  let next = 0;
  let at = 0;
  let afterStar = -1;
  let starEnd = 0;
  while (next < tokens.length || at < name.length) {
    const token = tokens[next++];
    if (token === ANY_TEXT) {
      if (next === tokens.length) return true;
      afterStar = next;
      starEnd = at;
    } else if (token === ANY_CHARACTER && at < name.length) at += widthAt(name, at);
    else if (typeof token === "string" && name.startsWith(token, at)) at += token.length;
    else if (afterStar >= 0 && starEnd < name.length) {
      starEnd += widthAt(name, starEnd);
      at = starEnd;
      next = afterStar;
    } else return false;
  }
  return true;
}

const widthAt = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

interface Glob<T> {
  tokens: Token[];
  value: T;
  /** The search that last tried it, so that a name that repeats its clue does not try it twice. */
  search: number;
}

/** A trie of clues: pieces of literal text that a name must hold for a glob to be worth trying. */
interface Clue<T> {
  next: Map<number, Clue<T>> | undefined;
  globs: Glob<T>[] | undefined;
}

/** Every clue has both fields from the start, which keeps the search loop on the engine's fast path. */
const newClue = <T>(): Clue<T> => ({ next: undefined, globs: undefined });

const CLUE_LENGTH = 24;

/** Wildcard segments, such as `*.md`, indexed so that a name is tried against few of them. */
export class Globs<T> {
  readonly #values = new Map<string, T>();
  readonly #root = newClue<T>();
  #searches = 0;

  /** The value of this glob, made on first use. */
  ensure(text: string, make: () => T): T {
    const known = this.#values.get(text);
    if (known) return known;
    const value = make();
    this.#values.set(text, value);

    // The least used clue, and of those the longest: a thousand globs that end in `.ts` must not all hang on it.
    const tokens = tokensOf(text);
    const runs = tokens.filter((token) => typeof token === "string");
    const clues = runs.sort((a, b) => b.length - a.length).map((run) => this.#clue(run.slice(-CLUE_LENGTH)));
    const [clue = this.#root] = clues.sort((a, b) => (a.globs?.length ?? 0) - (b.globs?.length ?? 0));
    clue.globs ??= [];
    clue.globs.push({ tokens, value, search: 0 });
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
      if (fits(glob.tokens, name)) found.push(glob.value);
    }
  }

  #clue(text: string): Clue<T> {
    let clue = this.#root;
    for (let at = 0; at < text.length; at++) {
      clue.next ??= new Map();
      const next = clue.next.get(text.charCodeAt(at)) ?? newClue<T>();
      clue.next.set(text.charCodeAt(at), next);
      clue = next;
    }
    return clue;
  }
}
