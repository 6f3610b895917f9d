import type { Draft } from "../journal/entries.ts";
import type { Guard, Outcome } from "../journal/group.ts";
import type { Term } from "../journal/leadership.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Signer } from "../records/signer.ts";
import type { Statements } from "../records/statements.ts";
import type { Witness } from "./witness.ts";

/** The promoter's ledger, with what it alone has, for one term of leading. */
export interface Promoter extends Ledger {
  signer: Signer;
  witness: Witness;
  term: Term;
}

/** Appends only while the term lasts: what was decided before a pause may be wrong after it. */
export const appendAsLeader = ({ journal, term }: Promoter, drafts: Draft[], guards: Guard[] = []): Promise<Outcome> =>
  journal.append(drafts, [term, ...guards]);

export async function statement<S extends "intent" | "receipt" | "move">(
  { signer, id }: Promoter,
  kind: S,
  fields: Statements[S],
): Promise<{ kind: S; jws: string }> {
  return { kind, jws: await signer.sign(kind, id, fields) };
}
