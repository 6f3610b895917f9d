import type { Oid } from "../change/types.ts";
import type { Authority } from "../decide/facts.ts";
import { headRefOf, type PullRequest } from "../forge/pulls.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { type History, historyOf } from "../ledger/history.ts";

/** Which pull requests are the relay's to propose. */

/** A builder's lane is its own to propose from. The relay steps in only for its own pull request, and until it does. */
export function isLeftToBuilder(
  { policy, keyring }: Authority,
  { place, branch, author }: PullRequest,
  openSources: ReadonlyMap<string, unknown>,
): boolean {
  if (place.isFork) return false;
  if (openSources.has(branch)) return true;
  const [owner, rule] = Object.entries(policy.builders).find(([, { refs }]) => refs && branch.startsWith(refs)) ?? [];
  return rule !== undefined && !(rule.pull_requests && keyring.byLogin(author)?.name === owner);
}

/** The requests whose latest revision is this commit. */
export async function requestsAt(reader: Reader, repository: string, commit: Oid): Promise<History[]> {
  const proposals = ofKind(await reader.topics([topic.commit(repository, commit)]), "proposal");
  const histories = await Promise.all(proposals.map(({ payload }) => historyOf(reader, payload)));
  return histories.filter((history): history is History => history?.proposal.payload.candidate_commit === commit);
}

/** This head has landed, or someone withdrew it on purpose. The relay's own withdrawal lasts only until a reopening. */
export function isSettledBy({ proposal, closing }: History, pull: PullRequest, relay: string): boolean {
  if (!closing) return false;
  if (closing.kind === "receipt") return true;
  return closing.signer !== relay && [headRefOf(pull.number), pull.branch].includes(proposal.payload.source_ref);
}
