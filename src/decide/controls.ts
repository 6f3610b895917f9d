import type { Role } from "../records/fields.ts";
import type { Move } from "../records/statements.ts";
import { short } from "../text.ts";
import type { Unmet } from "../views/status.ts";
import { unmet } from "./conditions.ts";
import type { Control, Suspensions } from "./facts.ts";

/** Who is disabled after these controls, in order of arrival. */
export function suspensionsAfter(controls: Control[]): Suspensions {
  const suspended = { identities: new Set<string>(), roles: new Set<Role>() };
  for (const { payload } of controls) {
    if (payload.action !== "disable" && payload.action !== "enable") continue;
    const change = payload.action === "disable" ? "add" : "delete";
    if (payload.identity) suspended.identities[change](payload.identity);
    if (payload.role) suspended.roles[change](payload.role);
  }
  return suspended;
}

export type Freezer = Control | { kind: "move"; payload: Move };

/** What froze a repository, if it is frozen. The latest word on it, or on all repositories, decides. */
export function freezerOf(repository: string, events: Freezer[]): Freezer | undefined {
  const latest = events.findLast(({ payload }) => !("repository" in payload) || payload.repository === repository);
  return latest?.kind === "control" && latest.payload.action === "unfreeze" ? undefined : latest;
}

export function frozenBy(repository: string, freezer: Freezer): Unmet {
  const unfreeze = `gate unfreeze --repository ${repository} --reason TEXT`;
  if (freezer.kind === "control") {
    const reason = `${freezer.signer} froze ${repository}: ${freezer.payload.reason}`;
    return unmet("gate.freeze", "frozen", reason, `An operator ends the freeze with: ${unfreeze}`);
  }
  const { move, target_ref, from, to } = freezer.payload;
  const what = move === "rewind" ? "was rewound" : "was moved outside the gate";
  return unmet(
    "gate.freeze",
    "frozen",
    `${target_ref} ${what}, from ${short(from ?? "")} to ${short(to)}.`,
    `An operator finds out why, then adopts the current tip with: ${unfreeze}`,
  );
}
