import type { Authority } from "../decide/facts.ts";
import type { PullRequest } from "../forge/pulls.ts";
import { builderRuleOf } from "../policy/naming.ts";
import { short } from "../text.ts";

/** Why a pull request's head was not proposed. */
export interface Refusal {
  code: string;
  reason: string;
  remedy: string;
}

/** Intake would say the same. Saying it first keeps strangers' commits out of the mirror, and them out of the journal. */
export function judgeAuthor({ policy, keyring }: Authority, { author }: PullRequest): Refusal | undefined {
  const builder = keyring.byLogin(author);
  if (builder && builderRuleOf(policy, builder.name)?.pull_requests) return undefined;
  return {
    code: "not_permitted",
    reason: `The policy does not take pull requests from ${author}.`,
    remedy: "An operator lists the login in a builder's key file, and gives that builder pull_requests: true.",
  };
}

/**
 * Others can push to most branches, and anyone can open a pull request for a branch that is not theirs. If such a head
 * passed as the author's, its real writer could review it, or borrow the author's scope.
 */
export function judgePusher(
  { keyring }: Authority,
  { author, head, place }: PullRequest,
  pusher: string | undefined,
): Refusal | undefined {
  if (pusher && keyring.byLogin(pusher) === keyring.byLogin(author)) return undefined;
  const refuse = (reason: string, remedy: string): Refusal => ({ code: "not_permitted", reason, remedy });
  if (pusher) {
    const remedy = `${author} reads it and pushes a commit on top, or ${pusher} opens a pull request of their own.`;
    return refuse(`${short(head)} was pushed by ${pusher}, but the pull request is by ${author}.`, remedy);
  }
  const remedy = place.isFork
    ? "Push a new commit. If the fork is private, use a branch of this repository."
    : "Push a new commit.";
  return refuse(`The forge does not show who pushed ${short(head)}.`, remedy);
}
