import type { Mirror } from "./mirror.ts";

const lastTurn = new WeakMap<Mirror, Promise<unknown>>();

/** Fetches and pruning take turns, since a fetch builds on the objects that it finds in the mirror. */
export function inTurn<Result>(mirror: Mirror, work: () => Promise<Result>): Promise<Result> {
  const result = (lastTurn.get(mirror) ?? Promise.resolve()).then(work);
  lastTurn.set(mirror, Promise.allSettled([result]));
  return result;
}
