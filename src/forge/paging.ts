import type { Forge } from "./connect.ts";

/** Gitea ignores `per_page`, and gives at most 50 unless its operator allows more. */
export const pageSizeOf = ({ kind }: Forge): object => (kind === "github" ? { per_page: 100 } : { limit: 50 });

/** The items of a list under the repository, fetched as they are asked for. `path` starts with a slash. */
export async function* itemsOf<T>(forge: Forge, path: string, params: object = {}): AsyncIterable<T> {
  const route = `GET /repos/{owner}/{repo}${path}`;
  const query = { ...forge.repo, ...params, ...pageSizeOf(forge) };
  if (forge.kind === "github") {
    for await (const { data } of forge.octokit.paginate.iterator<T>(route, query)) yield* data as T[];
    return;
  }
  // Many of Gitea's lists have no link to their next page, some are not paged at all, and an empty one may be null.
  const seen = new Set<number>();
  for (let page = 1; ; page++) {
    const items: (T & { id: number })[] = (await forge.octokit.request(route, { ...query, page })).data ?? [];
    const fresh = items.filter(({ id }) => !seen.has(id));
    if (fresh.length === 0) return;
    for (const { id } of fresh) seen.add(id);
    yield* fresh as T[];
  }
}
