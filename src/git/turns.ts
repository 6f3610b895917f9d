import { Serial } from "../turns.ts";
import type { Mirror } from "./mirror.ts";

const turns = new WeakMap<Mirror, Serial>();

/** Fetches and pruning take turns, since a fetch builds on the objects that it finds in the mirror. */
export function inTurn<Result>(mirror: Mirror, work: () => Promise<Result>): Promise<Result> {
  const serial = turns.get(mirror) ?? new Serial();
  turns.set(mirror, serial);
  return serial.run(work);
}
