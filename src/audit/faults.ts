import { GateError, messageOf } from "../errors.ts";
import type { Entry } from "../journal/entries.ts";

const INVESTIGATE =
  "Keep this export as it is, and export again into a new folder. If that fails too, freeze the gate and follow docs/runbook.md";

export const fault = (what: string, remedy = INVESTIGATE): GateError => new GateError("not_verified", what, remedy);

/** Whatever stops an entry from being checked is that entry's fault: an error never counts as a pass. */
export function faultIn({ seq, kind, at }: Entry, cause: unknown): GateError {
  const remedy = cause instanceof GateError && cause.code === "not_verified" ? cause.remedy : INVESTIGATE;
  return new GateError("not_verified", `Entry ${seq} (${kind}, ${at}): ${messageOf(cause)}`, remedy, { cause });
}
