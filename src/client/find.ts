import { GateError } from "../errors.ts";
import type { Clone } from "../git/clone.ts";
import { placeOf, remotesOf } from "../git/clone-remotes.ts";
import { some } from "../text.ts";
import type { Me, RepositoryView } from "../views/gate.ts";
import type { Status, StatusList } from "../views/status.ts";
import type { GateClient } from "./client.ts";

/** The requests of a listing, page after page, up to `most`. */
export async function collect(
  page: (cursor?: string) => Promise<StatusList>,
  most = Infinity,
): Promise<{ proposals: Status[]; more: boolean }> {
  const all: Status[] = [];
  let cursor: string | undefined;
  do {
    const { proposals, next } = await page(cursor);
    all.push(...proposals);
    cursor = next ?? undefined;
  } while (cursor && all.length < most);
  return { proposals: all.slice(0, most), more: cursor !== undefined || all.length > most };
}

/** The repositories that a clone may be of. Where no address matches, any might be: a builder's can differ from the gate's. */
export async function repositoriesOf(clone: Clone, repositories: RepositoryView[]): Promise<RepositoryView[]> {
  const places = new Set((await remotesOf(clone)).map(({ url }) => placeOf(url)));
  const matching = repositories.filter(({ remote }) => places.has(placeOf(remote)));
  return matching.length > 0 ? matching : repositories;
}

/** The repository of that name, else the only one that the caller and the clone can mean. */
export async function findRepository(me: Me, name?: string, clone?: Clone): Promise<RepositoryView> {
  const named = me.repositories.filter((repository) => !name || repository.name === name);
  const found = clone && named.length > 1 ? await repositoriesOf(clone, named) : named;
  const names = (repositories: RepositoryView[]): string =>
    some(
      repositories.map((each) => each.name),
      10,
    );
  if (found.length > 1) {
    throw new GateError("usage", `This could mean any of ${names(found)}.`, "Say which with --repository NAME");
  }
  if (found[0]) return found[0];
  if (me.repositories.length > 0) {
    throw new GateError(
      "not_found",
      `${me.name} can see no repository ${name}.`,
      `Name one of: ${names(me.repositories)}`,
    );
  }
  throw new GateError("not_found", `No policy names ${me.name}.`, "Ask an operator to add you to one.");
}

/** A request by its id, which needs its repository only where two of them use that id. */
export async function findRequest(client: GateClient, request_id: string, repository?: string): Promise<Status> {
  const { proposals } = await client.list({ repository, request_id });
  if (proposals.length > 1) {
    const where = some(
      proposals.map((status) => status.repository),
      10,
    );
    throw new GateError(
      "usage",
      `There is a request ${request_id} in each of ${where}.`,
      "Say which with --repository NAME",
    );
  }
  if (proposals[0]) return proposals[0];
  throw new GateError("not_found", `You can see no request ${request_id}.`, "To see the open ones, run: gate list");
}
