import { hasBlob, sidesOf } from "../change/content.ts";
import { measuresOf } from "../change/measures.ts";
import type { Member } from "../change/queue-commit.ts";
import type { Oid, Shape } from "../change/types.ts";
import { isAncestor } from "../git/ancestry.ts";
import { buildChain } from "../git/chain.ts";
import { changedLines, readChange } from "../git/changes.ts";
import type { Clone } from "../git/clone.ts";
import { addPack, graphBetween } from "../git/graph.ts";
import type { Mirror } from "../git/mirror.ts";
import { absentFrom } from "../ledger/materialise.ts";
import { codeownersAt, ownersIn } from "../ledger/sight.ts";
import { jsonDigest } from "../policy/digest.ts";
import { asksForOwners } from "../policy/naming.ts";
import type { Policy } from "../policy/schema.ts";
import type { IntendedChange, Intent, Move } from "../records/statements.ts";
import { fault } from "./faults.ts";
import type { Account } from "./report.ts";
import type { Target } from "./targets.ts";
import type { Stride, Trail } from "./trail.ts";

const differs = (a: unknown, b: unknown): boolean => jsonDigest([a]) !== jsonDigest([b]);

const blobsOf = ({ files, interim }: Shape): Oid[] =>
  [...files, ...interim].flatMap((edit) => sidesOf(edit).filter(hasBlob)).map(({ oid }) => oid);

/** Gives each commit to the first stride that brought it. What is left over, no stride explains. */
function attribute(graph: Map<Oid, Oid[]>, strides: Stride[]): Map<Oid, Stride> {
  const brought = new Map<Oid, Stride>();
  for (const stride of strides) {
    const reached = [stride.commit];
    for (const commit of reached) {
      const parents = graph.get(commit);
      if (!parents || brought.has(commit)) continue;
      brought.set(commit, stride);
      reached.push(...parents);
    }
  }
  return brought;
}

/** Holds an export against a real repository: the facts that came from blobs, and every commit on the target. */
export class Comparison {
  readonly #clone: Clone;
  readonly #mirror: Mirror;
  readonly #named?: string;
  /** Whether each of the export's repositories is this one. Two policies may share a remote. */
  readonly #isHere = new Map<string, Promise<boolean>>();
  readonly #attestedOnly = new Map<string, number>();

  constructor(clone: Clone, mirror: Mirror, named?: string) {
    this.#clone = clone;
    this.#mirror = mirror;
    this.#named = named;
  }

  /** Unless one is named, a repository is known by the commit at which the gate took it over. */
  consider({ repository, to }: Move): void {
    const isHere = this.#named ? Promise.resolve(repository === this.#named) : this.#clone.commit(to).then(Boolean);
    isHere.catch(() => {}); // Whoever next asks is told.
    this.#isHere.set(repository, isHere);
  }

  async checkBlobs(policy: Policy, intent: Intent, members: Member[], pack: Buffer): Promise<void> {
    const [mirror, { repository, from, to, landing, changes }] = [this.#mirror, intent];
    if (!(await this.#isHere.get(repository))) return;
    // A squashed change's own commits go with its branch, but the pack has them.
    const commits = [from, ...members.map(({ change }) => change.candidate)];
    const lacking = await absentFrom(mirror, commits);
    if (lacking.size > 0) await addPack(mirror, pack);
    const absent = await absentFrom(
      mirror,
      members.flatMap(({ change }) => blobsOf(change)),
    );

    for (const [i, { change }] of members.entries()) {
      const isHeld = !lacking.has(from) && !blobsOf(change).some((blob) => absent.has(blob));
      if (isHeld) await this.#checkChange(policy, from, change, changes[i] as IntendedChange);
      else this.#attestedOnly.set(repository, (this.#attestedOnly.get(repository) ?? 0) + 1);
    }
    if (landing === "fast-forward" || absent.size > 0 || !changes.some(({ merged }) => merged?.length)) return;
    const { steps } = await buildChain(mirror, from, members, landing);
    if (steps.at(-1)?.commit !== to) throw fault(`The text in ${to} is not what merging its changes gives.`);
  }

  /** `toDate`: commits that are newer than the export count too. */
  async accountFor(targets: Map<string, Target>, toDate: boolean): Promise<Map<string, Account>> {
    const accounts = new Map<string, Account>();
    for (const [repository, { trail }] of targets) {
      if (!(await this.#isHere.get(repository))) continue;
      const attested_only = this.#attestedOnly.get(repository) ?? 0;
      accounts.set(repository, { ...(await this.#account(trail, toDate)), attested_only });
    }
    if (accounts.size > 0) return accounts;
    throw fault(
      `${this.#clone.root} is none of the export's repositories (${[...targets.keys()].join(", ")}).`,
      "Give a full clone of one. If its history was rewritten, say which it is with --repository NAME",
    );
  }

  async #checkChange(policy: Policy, from: Oid, { base, candidate }: Shape, intended: IntendedChange): Promise<void> {
    const untrue = (facts: string): Error =>
      fault(`For ${intended.request_id} it attests ${facts} that the repository contradicts.`);
    const { change } = await readChange(this.#mirror, base, candidate);
    if (differs(measuresOf(change), intended.measures)) throw untrue("line counts or kinds of content");
    for (const [path, ranges] of intended.changed_lines) {
      const edit = change.files.find((file) => file.path === path);
      if (!edit || differs(await changedLines(this.#mirror, edit), ranges)) throw untrue(`changed lines of ${path}`);
    }
    if (asksForOwners(policy) && differs(ownersIn(await codeownersAt(this.#mirror, from), change), intended.owners))
      throw untrue("code owners");
  }

  /** In a working clone the target is the remote's branch, and not the user's own. */
  async #tipOf(target: string): Promise<{ ref: string; tip: Oid }> {
    for (const ref of [target.replace(/^refs\/heads\//, "refs/remotes/origin/"), target]) {
      const tip = await this.#clone.commit(ref);
      if (tip) return { ref, tip };
    }
    throw fault(
      `${this.#clone.root} has no ${target}`,
      "Fetch it. If the remote lacks it too, the target was deleted.",
    );
  }

  async #account(trail: Trail, toDate: boolean): Promise<Omit<Account, "attested_only">> {
    const { ref, tip } = await this.#tipOf(trail.target_ref);
    if (!(await isAncestor(this.#mirror, trail.tip, tip))) {
      throw fault(
        `${ref} is at ${tip}, and does not hold ${trail.tip}, where the journal leaves it.`,
        "Fetch, and verify again. If it is up to date, the target has been rewound.",
      );
    }
    const graph = await graphBetween(this.#mirror, trail.adopted, tip);
    const brought = attribute(graph, trail.strides);
    const account = { ref, tip, gated: 0, override: 0, bypass: [] as Oid[], unrecorded: 0 };
    for (const commit of graph.keys()) {
      const { by, counted } = brought.get(commit) ?? { by: "bypass", counted: toDate };
      if (!counted) continue;
      if (by === "bypass") account.bypass.push(commit);
      else account[by]++;
      if (!brought.has(commit)) account.unrecorded++;
    }
    return account;
  }
}
