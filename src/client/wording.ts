const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A command for someone to paste. A branch name or a path may hold anything, and stays one word. */
export const shellWords = (...words: string[]): string => words.map(quote).join(" ");

export const exported = (env: Record<string, string>): string =>
  shellWords("export", ...Object.entries(env).map((pair) => pair.join("=")));

export const branchName = (ref: string): string => ref.replace(/^refs\/heads\//, "");
