import type { Evaluation } from "../decide/evaluate.ts";
import type { Authority } from "../decide/facts.ts";
import type { RequestFile } from "../ledger/board.ts";

/**
 * A request is looked at when it is proposed and when it becomes ready, so that landing it later costs little.
 * One in doubt is looked at whenever anything arrives for it, and a stack when the change beneath it has landed.
 */
function needsLook(now: Evaluation, seen: Evaluation | undefined): boolean {
  const { proposal, sighting, parent } = now.dossier;
  if (sighting.doubt !== undefined || parent?.landed) return true;
  return proposal.id !== seen?.dossier.proposal.id || now.ready !== seen.ready;
}

/** Which of a repository's open requests the promoter should ask the remote about. */
export class Attention {
  readonly #seen = new Map<string, Evaluation>();

  /** Of the requests for which something has arrived: those that need a look, and how many do not. */
  triage(files: RequestFile[], authority: Authority): { fresh: Set<RequestFile>; unremarkable: number } {
    const changed = files.filter((file) => file.under(authority) !== this.#seen.get(file.id));
    const fresh = new Set(changed.filter((file) => needsLook(file.under(authority), this.#seen.get(file.id))));
    for (const file of changed) if (!fresh.has(file)) this.#seen.set(file.id, file.under(authority));
    return { fresh, unremarkable: changed.length - fresh.size };
  }

  /** Notes that the remote has been asked about `looked`, and forgets requests that are no longer `open`. */
  remember(looked: RequestFile[], open: RequestFile[], authority: Authority): void {
    for (const file of looked) this.#seen.set(file.id, file.under(authority));
    const ids = new Set(open.map(({ id }) => id));
    for (const id of this.#seen.keys()) if (!ids.has(id)) this.#seen.delete(id);
  }
}
