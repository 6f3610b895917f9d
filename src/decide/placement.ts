import type { Policy } from "../policy/schema.ts";
import type { Payload } from "../records/schemas.ts";
import { short, some } from "../text.ts";
import type { Condition, Unmet } from "../views/status.ts";
import { passed, unmet } from "./conditions.ts";
import type { Dossier, Sighting } from "./facts.ts";

/** Where a change stands in git: at the tip of its source, and on a base from which it can land. */

type Proposed = Payload<"proposal">;

export function judgeSource({ source_ref, candidate_commit }: Proposed, seen: Omit<Sighting, "position">): Condition {
  if (seen.source !== candidate_commit) {
    const found = seen.source ? `is at ${short(seen.source)}` : "does not exist on the remote";
    return unmet(
      "gate.source",
      "source_moved",
      `${source_ref} ${found}, but the candidate is ${short(candidate_commit)}.`,
      "Push the commit that you mean, then run: gate propose",
    );
  }
  if (seen.invalid === undefined) return passed("gate.source");
  const reason = `Git refused the candidate's objects: ${seen.invalid}`;
  return unmet(
    "gate.source",
    "object_invalid",
    reason,
    "Make the commits again with git itself, push them and propose again.",
  );
}

export const alreadyPromoted = ({ candidate_commit }: Proposed, how: string): Unmet =>
  unmet(
    "gate.base",
    "already_promoted",
    `${short(candidate_commit)} ${how}.`,
    "There is nothing to land. Start a new change from the tip.",
  );

function dependsOn({ request_id: parent, landed }: NonNullable<Dossier["parent"]>): Unmet {
  const [news, remedy] = landed
    ? ["has just landed", "Wait for the promoter to look at it again."]
    : ["has not landed", `Land ${parent} first. See: gate status ${parent}`];
  return unmet("gate.base", "depends_on", `It is stacked on ${parent}, which ${news}.`, remedy);
}

export function judgeBase(policy: Policy, { proposal, change, sighting, parent, promotedAs }: Dossier): Condition {
  const { base_commit, candidate_commit, target_ref } = proposal.payload;
  const { base, conflicts, empty } = sighting.position;
  const rebase = `Rebase onto the tip of ${target_ref}, push, then run: gate propose`;
  const fail = (code: Unmet["code"], reason: string, remedy = rebase): Unmet =>
    unmet("gate.base", code, reason, remedy);
  const nothing = "There is nothing to land. Commit a change and propose that, or withdraw the request.";

  if (promotedAs) return alreadyPromoted(proposal.payload, `was promoted as ${promotedAs}`);
  if (base_commit === candidate_commit) return fail("empty_change", "The candidate is the base itself.", nothing);
  if (base === "landed") return alreadyPromoted(proposal.payload, `is on ${target_ref} already`);
  const beneath = base === "astray" ? parent : undefined;
  if (!beneath && policy.landing === "fast-forward" && base !== "tip") {
    return fail("base_stale", `The base ${short(base_commit)} is not the tip of ${target_ref}.`);
  }
  if (!beneath && base === "astray") {
    const reason = `The base ${short(base_commit)} is not the only merge base of the candidate and ${target_ref}.`;
    return fail("base_stale", reason);
  }
  if (!change.descends) {
    return fail("not_descendant", `${short(candidate_commit)} does not descend from ${short(base_commit)}.`);
  }
  if (change.files.length === 0) return fail("empty_change", "The candidate has the same files as its base.", nothing);
  if (beneath) return dependsOn(beneath);
  if (conflicts?.length) return fail("conflict", `It conflicts with ${target_ref} in ${some(conflicts, 10)}.`);
  if (empty) return fail("empty_change", `${target_ref} holds all of this change already.`, nothing);
  return passed("gate.base");
}
