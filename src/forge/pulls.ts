import type { RestEndpointMethodTypes } from "@octokit/rest";
import type { Oid } from "../change/types.ts";
import type { Forge } from "./connect.ts";
import { hasStatus } from "./error.ts";
import { itemsOf, pageSizeOf } from "./paging.ts";

/** An open pull request, in the forge's word. None of it permits anything. */
export interface PullRequest {
  number: number;
  author: string;
  title: string;
  body: string;
  draft: boolean;
  head: Oid;
  /** The full name of its branch, in this repository or in a fork. */
  branch: string;
  /** Where the branch is. A fork that was deleted has no name. */
  place: { isFork: boolean; fullName?: string };
}

type Listed = RestEndpointMethodTypes["pulls"]["list"]["response"]["data"][number];

export const headRefOf = (number: number): string => `refs/pull/${number}/head`;

export const numberIn = (ref: string): number | undefined =>
  Number(/^refs\/pull\/(\d+)\/head$/.exec(ref)?.[1]) || undefined;

const isOpenFor = (target: string, { state, base }: { state: string; base: { ref: string } }): boolean =>
  state === "open" && `refs/heads/${base.ref}` === target;

const pullRequestOf = ({ number, user, title, body, draft, head, base }: Listed): PullRequest => ({
  number,
  author: user?.login ?? "ghost",
  title,
  body: body ?? "",
  draft: draft ?? false,
  head: head.sha,
  branch: `refs/heads/${head.ref}`,
  place: { isFork: head.repo?.full_name !== base.repo.full_name, fullName: head.repo?.full_name },
});

interface Page {
  pulls: PullRequest[];
  hasNext: boolean;
  etag?: string;
}

/** The open pull requests for one target. GitHub does not charge for a page that has not changed. */
export class PullList {
  readonly #forge: Forge;
  readonly #target: string;
  #pages: Page[] = [];

  constructor(forge: Forge, target: string) {
    this.#forge = forge;
    this.#target = target;
  }

  /** Oldest first. One that closes during the reading can push another between two pages, and out of the result. */
  async read(): Promise<PullRequest[]> {
    const pages: Page[] = [];
    do pages.push(await this.#page(pages.length));
    while (pages.at(-1)?.hasNext);
    this.#pages = pages;
    const byNumber = new Map(pages.flatMap(({ pulls }) => pulls).map((pull) => [pull.number, pull]));
    return [...byNumber.values()].sort((a, b) => a.number - b.number);
  }

  async #page(index: number): Promise<Page> {
    const { octokit, repo } = this.#forge;
    const known = this.#pages[index];
    const base = this.#target.replace("refs/heads/", "");
    try {
      const { data, headers } = await octokit.rest.pulls.list({
        ...repo,
        ...pageSizeOf(this.#forge),
        state: "open",
        base,
        page: index + 1,
        headers: { "if-none-match": known?.etag },
      });
      // Gitea ignores `base`.
      const pulls = (data ?? []).filter((pull) => isOpenFor(this.#target, pull)).map(pullRequestOf);
      return { pulls, hasNext: headers.link?.includes('rel="next"') ?? false, etag: headers.etag };
    } catch (error) {
      if (known && hasStatus(error, 304)) return known;
      throw error;
    }
  }
}

/** Asks about one pull request, since a list can miss it. */
export async function isStillOpen({ octokit, repo }: Forge, target: string, pull_number: number): Promise<boolean> {
  try {
    return isOpenFor(target, (await octokit.rest.pulls.get({ ...repo, pull_number })).data);
  } catch (error) {
    if (hasStatus(error, 404, 410)) return false;
    throw error;
  }
}

async function pusherOnGitHub({ octokit }: Forge, { place, branch, head }: PullRequest): Promise<string | undefined> {
  const [owner, repo] = place.fullName?.split("/") ?? [];
  if (!owner || !repo) return undefined;
  try {
    const { data } = await octokit.rest.repos.listActivities({ owner, repo, ref: branch });
    return data.find(({ after }) => after === head)?.actor?.login;
  } catch (error) {
    if (place.isFork && hasStatus(error, 403, 404)) return undefined;
    throw error;
  }
}

/** Gitea puts the commits that a pull request opens with down to whoever opened it. */
async function pusherOnGitea(forge: Forge, { number, head }: PullRequest): Promise<string | undefined> {
  type Event = { type: string; body: string; user?: { login: string } };
  for await (const { type, body, user } of itemsOf<Event>(forge, `/issues/${number}/timeline`)) {
    if (type === "pull_push" && JSON.parse(body).commit_ids?.at(-1) === head) return user?.login;
  }
  return undefined;
}

/** The login that pushed a pull request's head, if the forge shows it. Its record can be a few seconds late. */
export const pusherOf = (forge: Forge, pull: PullRequest): Promise<string | undefined> =>
  forge.kind === "github" ? pusherOnGitHub(forge, pull) : pusherOnGitea(forge, pull);
