/** A git object id: 40 lower-case hex digits. */
export type Oid = string;

export const NO_OBJECT: Oid = "0".repeat(40);

export const MODE = {
  absent: "000000",
  file: "100644",
  executable: "100755",
  symlink: "120000",
  submodule: "160000",
  tree: "040000",
} as const;

/**
 * One path that differs between two trees. A rename is a deletion and an addition. An absent side has `MODE.absent`
 * and `NO_OBJECT`. Bytes of a name that are not UTF-8 are kept as lone surrogates, so no two names share a `path`.
 */
export interface Edit {
  path: string;
  oldMode: string;
  newMode: string;
  oldBlob: Oid;
  newBlob: Oid;
}

/** What only the blobs of an edit can tell. `media` is an image or a font, by both its name and its first bytes. */
export interface Measure {
  content: "text" | "media" | "binary";
  added: number;
  removed: number;
}

/** What commits and trees alone say about `base..candidate`. The order of each list is fixed by its contents. */
export interface Shape<File extends Edit = Edit> {
  base: Oid;
  candidate: Oid;
  /** False when the base is neither the candidate nor its ancestor. The lists are then empty. */
  descends: boolean;
  commits: Oid[];
  /** The net change. */
  files: File[];
  /** Where a commit on the way differs from every one of its parents, with a result that `files` does not have. */
  interim: File[];
}

export type ChangedFile = Edit & Measure;
export type Change = Shape<ChangedFile>;

/** First and last line, counted from 1 in the candidate. */
export type LineRange = [first: number, last: number];

/** How a change stands to a tip of the target. */
export interface Position {
  /**
   * - `tip`: the base is the tip.
   * - `behind`: the base is the only merge base of the candidate and the tip.
   * - `landed`: the tip holds the candidate.
   * - `astray`: anything else, such as a base that the tip does not hold.
   */
  base: "tip" | "behind" | "landed" | "astray";
  /** When `behind` and merged on trial: the paths that conflict. */
  conflicts?: string[];
  /** When `behind` and merged on trial: the merge would change nothing. */
  empty?: true;
}

export interface GitObject {
  type: "commit" | "tree" | "blob" | "tag";
  bytes: Buffer;
}

/** Where objects come from: a mirror, or a change pack. It rejects when the object is missing. */
export interface ObjectSource {
  read(oid: Oid): Promise<GitObject>;
}
