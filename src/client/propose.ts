import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import type { Branch, Clone } from "../git/clone.ts";
import { fetchObjects, placeOf, remotesOf, tipsOn } from "../git/clone-remotes.ts";
import type { Fields } from "../records/schemas.ts";
import { short } from "../text.ts";
import type { Me, RepositoryView } from "../views/gate.ts";
import type { Status } from "../views/status.ts";
import type { GateClient } from "./client.ts";
import { findRepository } from "./find.ts";
import { type Checkout, sourceOf } from "./source.ts";
import { branchName, shellWords } from "./wording.ts";

type Proposal = Fields<"proposal">;

/** What a builder may say. Whatever it leaves out is inferred. */
export interface ProposalChoices
  extends Partial<
    Pick<
      Proposal,
      "repository" | "request_id" | "source_ref" | "title" | "description" | "task_id" | "provenance" | "reverts"
    >
  > {
  /** For a stack: the request below, or any name of its commit. */
  base?: string;
}

const ID_LENGTH = 90;
const TITLE_LENGTH = 200;

/** Proposes what a clone has checked out: as the next revision of its branch's open request, or else as a new one. */
export async function propose(client: GateClient, clone: Clone, choices: ProposalChoices = {}): Promise<Status> {
  const proposal = await inferProposal(client, clone, choices);
  await client.post("proposal", proposal);
  return client.status(proposal);
}

async function inferProposal(
  client: GateClient,
  clone: Clone,
  { base, ...choices }: ProposalChoices,
): Promise<Proposal> {
  const me = await client.me();
  const repository = await findRepository(me, choices.repository, clone);
  const checkout = await checkoutOf(clone, repository, laneOf(me, repository));
  const fork = await forkPoint(checkout, repository.target_ref);
  const source_ref = await sourceOf(checkout, choices.source_ref);

  const { request_id } = choices;
  const { proposals } = await client.list({
    repository: repository.name,
    ...(request_id ? { request_id } : { source_ref }),
  });
  const open = proposals.find(({ builder, closed_at }) => builder === me.name && !closed_at);
  const base_commit = base
    ? await namedBase(client, clone, repository, base)
    : ((await stackedOn(checkout, open)) ?? fork);
  const earlier = open && (await client.detail(open)).revisions.at(-1)?.payload;
  const message = await clone.firstMessage(base_commit, checkout.head);
  const name = source_ref.slice(checkout.lane.length);
  return {
    ...choices,
    repository: repository.name,
    request_id: request_id ?? open?.request_id ?? (await freeId(client, repository, name)),
    base_commit,
    candidate_commit: checkout.head,
    target_ref: repository.target_ref,
    source_ref,
    title: choices.title ?? earlier?.title ?? ([...message.subject].slice(0, TITLE_LENGTH).join("") || name),
    description: choices.description ?? (earlier ? earlier.description : message.body || undefined),
    task_id: choices.task_id ?? earlier?.task_id,
    reverts: choices.reverts ?? earlier?.reverts,
  };
}

export function laneOf(me: Me, { name, lane }: RepositoryView): string {
  if (lane) return lane;
  const remedy = `Use a builder's key, or ask an operator to give ${me.name} a lane under builders in the policy.`;
  throw new GateError("not_permitted", `${me.name} has no lane in ${name}.`, remedy);
}

export async function remoteFor(clone: Clone, branch: Branch | undefined, repository: RepositoryView): Promise<string> {
  const remotes = await remotesOf(clone);
  const remote =
    remotes.find(({ url }) => placeOf(url) === placeOf(repository.remote)) ??
    remotes.find(({ name }) => name === branch?.upstream?.remote) ??
    remotes.find(({ name }) => name === "origin");
  if (remote) return remote.name;
  const add = shellWords("git", "remote", "add", "origin", repository.remote);
  throw new GateError("bad_input", `This clone has no remote for ${repository.name}.`, `Add it: ${add}`);
}

async function checkoutOf(clone: Clone, repository: RepositoryView, lane: string): Promise<Checkout> {
  const [branch, head] = await Promise.all([clone.branch(), clone.head()]);
  const remote = await remoteFor(clone, branch, repository);
  return { clone, branch, head, remote, lane, tips: await tipsOn(clone, remote, [repository.target_ref, `${lane}*`]) };
}

/** The merge base with the target as it is on the remote now, since the clone's own idea of it may be old. */
async function forkPoint({ clone, head, remote, tips }: Checkout, target: string): Promise<Oid> {
  const tip = tips.get(target);
  if (!tip) {
    const remedy = "Check that this is the right clone. If it is, an operator corrects target in the policy.";
    throw new GateError("not_found", `The remote ${remote} has no ${target}, which the gate protects.`, remedy);
  }
  if (!(await clone.commit(tip))) await fetchObjects(clone, remote, target);
  const [base, ...others] = await clone.mergeBases(tip, head);
  const [commit, branch] = [`Commit ${short(head)}`, branchName(target)];
  if (!base && (await clone.isShallow())) {
    const remedy = `Fetch its history, then propose again: ${shellWords("git", "fetch", "--unshallow", remote)}`;
    throw new GateError("not_descendant", `This clone is too shallow to show where it left ${branch}.`, remedy);
  }
  if (!base) {
    const remedy = `Make the change on a branch that starts from ${branch}.`;
    throw new GateError("not_descendant", `${commit} shares no history with ${branch}.`, remedy);
  }
  if (others.length > 0) {
    const remedy = `Merge it in, push, and propose again: ${shellWords("git", "pull", "--no-rebase", remote, target)}`;
    throw new GateError("base_stale", `${commit} has more than one merge base with ${branch}.`, remedy);
  }
  if (base === head) {
    throw new GateError(
      "empty_change",
      `${commit} is on ${branch} already.`,
      "Commit your work, push it, and propose again.",
    );
  }
  return base;
}

/** A revision of a stacked request stays stacked, for as long as it is built on the same commit. */
async function stackedOn({ clone, head }: Checkout, open: Status | undefined): Promise<Oid | undefined> {
  const stacked = open?.conditions.some((condition) => "code" in condition && condition.code === "depends_on");
  return open && stacked && (await clone.isAncestor(open.base_commit, head)) ? open.base_commit : undefined;
}

async function namedBase(client: GateClient, clone: Clone, { name }: RepositoryView, base: string): Promise<Oid> {
  const commit =
    (await clone.commit(base)) ??
    (await client.list({ repository: name, request_id: base })).proposals[0]?.candidate_commit;
  if (commit && (await clone.commit(commit))) return commit;
  const remedy = "Name the request that this one builds on, or its branch or commit.";
  throw new GateError("not_found", `The base ${base} is not a commit that this clone holds.`, remedy);
}

/** An id made from the branch's name, numbered if a request has had it before. */
async function freeId(client: GateClient, { name }: RepositoryView, branch: string): Promise<string> {
  const plain = branch
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w.-]+/g, "-");
  const stem =
    plain
      .replace(/^[._-]+/, "")
      .replace(/^gate\./, "gate-")
      .slice(0, ID_LENGTH) || "change";
  for (let number = 1; ; number++) {
    const request_id = number === 1 ? stem : `${stem}-${number}`;
    if ((await client.list({ repository: name, request_id })).proposals.length === 0) return request_id;
  }
}
