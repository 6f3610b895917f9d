import type { Oid } from "../change/types.ts";
import type { Forge } from "./connect.ts";
import { hasStatus } from "./error.ts";
import { itemsOf } from "./paging.ts";

/** Something to be written once. It is sent with a mark, by which it can be found if the reply is lost. */
export interface Post {
  send(mark: string): Promise<unknown>;
  /** `since` is a time before the first attempt, on any sane clock. */
  exists(mark: string, since: string): Promise<boolean>;
}

export interface Review {
  body: string;
  inline: { path: string; line: number; body: string }[];
  /** The body with the inline comments in it, for a forge that will not place them. */
  whole: string;
}

interface Written {
  id: number;
  body?: string | null;
  state?: string;
}

const marked = (mark: string, body: string): string => `<!-- promotion-gate ${mark} -->\n\n${body}`;

async function holds(list: AsyncIterable<Written>, mark: string): Promise<boolean> {
  for await (const { body } of list) if (body?.includes(mark)) return true;
  return false;
}

export const comment = (forge: Forge, issue_number: number, body: string): Post => ({
  send: (mark) => forge.octokit.rest.issues.createComment({ ...forge.repo, issue_number, body: marked(mark, body) }),
  exists: (mark, since) => holds(itemsOf(forge, `/issues/${issue_number}/comments`, { since }), mark),
});

export const issue = (forge: Forge, title: string, body: string): Post => ({
  send: (mark) => forge.octokit.rest.issues.create({ ...forge.repo, title, body: marked(mark, body) }),
  exists: (mark, since) => holds(itemsOf(forge, "/issues", { state: "all", since }), mark),
});

/** Closing twice does no harm. */
export const closing = ({ octokit, repo }: Forge, pull_number: number): Post => ({
  send: () => octokit.rest.pulls.update({ ...repo, pull_number, state: "closed" }),
  exists: async () => (await octokit.rest.pulls.get({ ...repo, pull_number })).data.state === "closed",
});

/** Always a comment: on the forge, the gate neither approves nor blocks. */
export function review(forge: Forge, pull_number: number, commit_id: Oid, { body, inline, whole }: Review): Post {
  const { octokit, repo, kind } = forge;
  const comments = inline.map(({ line, ...rest }) =>
    kind === "github" ? { ...rest, line, side: "RIGHT" } : { ...rest, new_position: line },
  );
  const create = (fields: { body: string; comments?: typeof comments }): Promise<unknown> =>
    octokit.rest.pulls.createReview({ ...repo, pull_number, commit_id, event: "COMMENT", ...fields });
  return {
    send: (mark) =>
      create({ body: marked(mark, body), comments }).catch((error) => {
        // The forge's diff may not be ours: it follows renames, and leaves large files out.
        if (inline.length === 0 || !hasStatus(error, 422)) throw error;
        return create({ body: marked(mark, whole) });
      }),
    async exists(mark) {
      for await (const { id, body, state } of itemsOf<Written>(forge, `/pulls/${pull_number}/reviews`)) {
        if (body?.includes(mark)) return true;
        // Gitea adds the comments one by one to a draft, which only its author sees, and would add them to it again.
        if (kind === "gitea" && state === "PENDING")
          await octokit.rest.pulls.deletePendingReview({ ...repo, pull_number, review_id: id });
      }
      return false;
    },
  };
}
