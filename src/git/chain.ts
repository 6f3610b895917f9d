import { type Merge, type TextMerge, textsToMerge, textToMerge } from "../change/merge.ts";
import { Chain, type LeftOut, type Step } from "../change/merge-chain.ts";
import type { Draft } from "../change/merge-draft.ts";
import type { Member, Style } from "../change/queue-commit.ts";
import type { Edit, Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import { ChainPack } from "./chain-pack.ts";
import { TextMerges } from "./merge-text.ts";
import type { Mirror } from "./mirror.ts";
import { mergeAlone, presentIn } from "./positions.ts";

export type { LeftOut, Step };

function* foldersOf(path: string): Iterable<string> {
  for (let slash = path.indexOf("/"); slash >= 0; slash = path.indexOf("/", slash + 1)) yield path.slice(0, slash);
}

/** Which member last edited each file, and each folder. */
class Editors {
  readonly #files = new Map<string, string>();
  readonly #folders = new Map<string, string>();

  note(id: string, edits: Edit[]): void {
    for (const { path } of edits) {
      this.#files.set(path, id);
      for (const folder of foldersOf(path)) this.#folders.set(folder, id);
    }
  }

  /** A member that edited one of these files, a folder in its place, or a file on its way. */
  of(paths: string[]): string | undefined {
    return paths
      .flatMap((path) => [
        this.#files.get(path),
        this.#folders.get(path),
        ...Array.from(foldersOf(path), (folder) => this.#files.get(folder)),
      ])
      .find((id) => id !== undefined);
  }
}

/** The text merges that can be foreseen, so that one git does them all: those of the next member to edit each path. */
function textsAhead(draft: Draft, members: Member[]): TextMerge[] {
  const next = new Map<string, TextMerge[]>();
  for (const { change, guarded } of members) {
    for (const edit of change.files) if (!next.has(edit.path)) next.set(edit.path, textToMerge(draft, edit, guarded));
  }
  return [...next.values()].flat();
}

/** A member that fails even alone has no one to wait for. */
function explain(left: LeftOut, { conflicts, edits }: Merge): LeftOut {
  if (conflicts.length > 0) return { id: left.id, reason: "conflict", paths: conflicts };
  return edits.length === 0 ? { id: left.id, reason: "empty", paths: [] } : left;
}

async function assertPresent(mirror: Mirror, members: Member[]): Promise<void> {
  const present = new Set(await presentIn(mirror, members));
  const absent = members.find((member) => !present.has(member));
  if (absent) throw new GateError("git_failed", `The mirror lacks the commits of ${absent.id}.`, "Try again.");
}

/**
 * Puts each member on the one before, skipping those that it must leave out. Each base must be `tip` or `behind` for
 * `onto`. On return every commit is in the mirror, though under no ref.
 */
export async function buildChain(
  mirror: Mirror,
  onto: Oid,
  members: Member[],
  style: Style,
): Promise<{ steps: Step[]; left: LeftOut[] }> {
  const [chain] = await Promise.all([Chain.open(mirror.objects, onto, members, style), assertPresent(mirror, members)]);
  const texts = new TextMerges(mirror);
  const pack = new ChainPack();
  const editors = new Editors();
  const steps: Step[] = [];
  const left = new Map<Member, LeftOut>();

  for (const [i, member] of members.entries()) {
    if (!textsToMerge(chain.draft, member).every(texts.has)) {
      await texts.merge(textsAhead(chain.draft, members.slice(i)));
    }
    const added = chain.add(member, texts.blobOf, (object) => pack.add(object));
    if ("reason" in added) {
      const paths = added.reason === "conflict" ? added.paths : member.change.files.map(({ path }) => path);
      left.set(member, { ...added, with: added.with ?? editors.of(paths) });
    } else {
      steps.push(added.step);
      editors.note(member.id, added.edits);
    }
  }

  // A pack appears whole or not at all, so a mirror that holds the last commit holds the rest.
  const tip = steps.at(-1)?.commit;
  if (tip && !(await mirror.objects.info(tip)))
    await mirror.git.run(["index-pack", "--stdin"], { input: pack.bytes() });

  const alone = await mergeAlone(mirror, onto, [...left.keys()]);
  return { steps, left: Array.from(left, ([member, why]) => explain(why, alone.get(member) as Merge)) };
}
