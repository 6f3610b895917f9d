import type { GateClient } from "../client/client.ts";
import { findRepository, findRequest } from "../client/find.ts";
import { GateError } from "../errors.ts";
import type { Clone } from "../git/clone.ts";
import type { RepositoryView } from "../views/gate.ts";
import type { Status } from "../views/status.ts";

/** The option that `GateCommand.inRepository` adds. */
export interface InRepository {
  repository?: string;
}

export const REQUEST_ARGUMENT = ["[id]", "the request (default: that of the branch checked out)"] as const;

export const cloneHere = async (): Promise<Clone | undefined> =>
  (await import("../git/clone.ts")).Clone.at(process.cwd());

/** The repository that the user named, else the only one that they can see, else the one that is cloned here. */
export async function repositoryMeant(client: GateClient, { repository }: InRepository): Promise<RepositoryView> {
  const me = await client.me();
  return findRepository(me, repository, repository || me.repositories.length < 2 ? undefined : await cloneHere());
}

/** The request that the user named, or else the one that is checked out here. */
export async function requestMeant(
  client: GateClient,
  id: string | undefined,
  { repository }: InRepository,
): Promise<Status> {
  if (id !== undefined) return findRequest(client, id, repository);
  const clone = await cloneHere();
  if (!clone) throw new GateError("usage", "No request is named, and this is not a clone.", "Name one from: gate list");
  return (await import("../client/checkout.ts")).requestInClone(client, clone, repository);
}
