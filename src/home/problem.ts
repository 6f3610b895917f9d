/** Something wrong with a file that a user wrote. */
export interface Problem {
  /** For a file in the home, relative to it. */
  file: string;
  line?: number;
  message: string;
  remedy: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problems: Problem[] };

export const failure = (problem: Problem): Parsed<never> => ({ ok: false, problems: [problem] });

/** One line, in the form that editors link to a place. */
export const describeProblem = ({ file, line, message, remedy }: Problem): string =>
  `${file}${line ? `:${line}` : ""}: ${message}. ${remedy}`;
