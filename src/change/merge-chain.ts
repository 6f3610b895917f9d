import { type MergedText, mergeChange } from "./merge.ts";
import { Draft, type Keep } from "./merge-draft.ts";
import { newObject } from "./merge-objects.ts";
import { type CommitWriter, commitWriter, type Member, type Style } from "./queue-commit.ts";
import type { Edit, ObjectSource, Oid } from "./types.ts";

/** One member's queue commit. */
export interface Step {
  id: string;
  commit: Oid;
  /** Path to blob, only where text was merged three-way. */
  merged: Record<string, Oid>;
}

export interface LeftOut {
  id: string;
  reason: "conflict" | "empty" | "shared_history";
  paths: string[];
  /** The earlier member that causes it. Absent when the commit that the chain starts from does so alone. */
  with?: string;
}

/** Queue commits, each on the one before, worked out in memory. */
export class Chain {
  readonly draft: Draft;
  readonly #writers: Map<Member, CommitWriter>;
  /** Each commit that the chain has gained, and the member that brought it. */
  readonly #brought = new Map<Oid, string>();
  #tip: Oid;

  private constructor(onto: Oid, draft: Draft, writers: Map<Member, CommitWriter>) {
    this.#tip = onto;
    this.draft = draft;
    this.#writers = writers;
  }

  /** Reads all that adding any of `members` will need. */
  static async open(source: ObjectSource, onto: Oid, members: Member[], style: Style): Promise<Chain> {
    const files = members.flatMap((member) => member.change.files);
    const [draft, writers] = await Promise.all([
      Draft.open(source, onto, files),
      Promise.all(members.map(async (member) => [member, await commitWriter(source, member, style)] as const)),
    ]);
    return new Chain(onto, draft, new Map(writers));
  }

  /** Hands each new object to `keep`. A member that is left out changes nothing. */
  add(member: Member, mergedText: MergedText, keep: Keep): { step: Step; edits: Edit[] } | LeftOut {
    const { id, change } = member;
    // With a commit in common, the member's base would no longer be the only merge base.
    const shared = change.commits.find((commit) => this.#brought.has(commit));
    if (shared) return { id, reason: "shared_history", paths: [], with: this.#brought.get(shared) };

    const { edits, merged, conflicts } = mergeChange(this.draft, member, mergedText);
    if (conflicts.length > 0) return { id, reason: "conflict", paths: conflicts };
    if (edits.length === 0) return { id, reason: "empty", paths: [] };

    const write = this.#writers.get(member) as CommitWriter;
    const commit = newObject("commit", write(this.#tip, this.draft.apply(edits, keep)));
    keep(commit);
    this.#tip = commit.oid;
    // A queue commit can be foreseen, so a later member may have been built on it.
    for (const oid of [...change.commits, commit.oid]) this.#brought.set(oid, id);
    return { step: { id, commit: commit.oid, merged: Object.fromEntries(merged) }, edits };
  }
}
