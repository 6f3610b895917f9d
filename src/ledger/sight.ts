import type { Change, Edit, Oid } from "../change/types.ts";
import type { Sighting } from "../decide/facts.ts";
import { readFileAt } from "../git/changes.ts";
import type { Fetched } from "../git/fetch.ts";
import type { Mirror } from "../git/mirror.ts";
import { positionsOf } from "../git/positions.ts";
import { CODEOWNERS_PATHS, type Ownership, ownersOf } from "../policy/codeowners.ts";
import { demandsOf } from "../policy/demands.ts";
import { asksForOwners } from "../policy/naming.ts";
import type { Policy } from "../policy/schema.ts";
import { isLink } from "../policy/sensitive.ts";
import type { Payload } from "../records/schemas.ts";

/** From git to the facts that the evaluator takes. */

/** The part of a sighting that depends on the target's tip. */
export type Placing = Pick<Sighting, "position" | "owners">;

export function sourceIn(fetched: Fetched, { source_ref }: Payload<"proposal">): Pick<Sighting, "source" | "invalid"> {
  return { source: fetched.sources.get(source_ref) ?? null, invalid: fetched.invalid.get(source_ref) };
}

export const sensitivePathsOf = (policy: Policy, change: Change): Set<string> =>
  demandsOf({ policy, change, builder: { name: "", teams: [] } }).sensitive;

export function ownersIn(codeowners: string | undefined, { files, interim }: Change): Ownership[] {
  const pathsOf = (edits: Edit[]): Set<string> => new Set(edits.map(({ path }) => path));
  const edits = [...files, ...interim];
  return ownersOf(codeowners, [...pathsOf(edits)], pathsOf(edits.filter(isLink)));
}

export async function codeownersAt(mirror: Mirror, tip: Oid): Promise<string | undefined> {
  for (const path of CODEOWNERS_PATHS) {
    const bytes = await readFileAt(mirror, tip, path);
    if (bytes) return new TextDecoder().decode(bytes);
  }
  return undefined;
}

/** How each change stands to `tip`. */
export async function place(mirror: Mirror, policy: Policy, tip: Oid, changes: Change[]): Promise<Placing[]> {
  if (changes.length === 0) return [];
  const merge = policy.landing === "queue";
  const members = changes.map((change) => ({
    change,
    guarded: merge && change.base !== tip ? sensitivePathsOf(policy, change) : new Set<string>(),
  }));
  const positions = await positionsOf(mirror, tip, members, { merge });
  if (!asksForOwners(policy)) return positions.map((position) => ({ position }));
  const codeowners = await codeownersAt(mirror, tip);
  return positions.map((position, i) => ({ position, owners: ownersIn(codeowners, changes[i] as Change) }));
}
