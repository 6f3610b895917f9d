import type { Ledger } from "../ledger/ledger.ts";
import type { Signer } from "../records/signer.ts";
import type { Statements } from "../records/statements.ts";
import type { Witness } from "./witness.ts";

/** The promoter's ledger, with what it alone has. */
export interface Promoter extends Ledger {
  signer: Signer;
  witness: Witness;
}

export async function statement<S extends "intent" | "receipt" | "move">(
  { signer, id }: Promoter,
  kind: S,
  fields: Statements[S],
): Promise<{ kind: S; jws: string }> {
  return { kind, jws: await signer.sign(kind, id, fields) };
}
