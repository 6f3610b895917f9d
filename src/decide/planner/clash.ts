import { type Change, isSameChain, type Survey, type Trial } from "./survey.ts";

/**
 * Failures of changes that had all passed before and have not passed together since, narrowest first. Either one of
 * the results was a flake, or some of the changes fail only together.
 */
export function findClashes({ failures }: Survey): Change[][] {
  return failures
    .filter(isClash)
    .map(({ members }) => members)
    .sort((a, b) => a.length - b.length);
}

function isClash({ at, members, orphaned }: Trial): boolean {
  const passedBefore = (change: Change) => change.checks.length === 0 || change.passes.some((pass) => pass.at < at);
  const clearsAll = (pass: Trial) => pass.at > at && members.every((change) => change.passes.includes(pass));
  return !orphaned && members.length > 0 && members.every(passedBefore) && !members[0]?.passes.some(clearsAll);
}

/**
 * The parts of a clash can all pass side by side, so it is searched by prefixes: one that passes lands, and one that
 * fails is a narrower clash. The next prefix halves the widest gap between those that are under way.
 */
export function nextPrefix([clash = [], ...others]: Change[][], { trials }: Survey): Change[] | undefined {
  const cuts = trials
    .filter(({ lands, members }) => lands > 0 && isSameChain(members, clash.slice(0, members.length)))
    .map(({ members }) => members.length)
    .sort((a, b) => a - b);
  // A single failure may be a flake, so the first thing to try is the same again.
  if ((others.length === 0 || clash.length === 1) && !cuts.includes(clash.length)) return clash;

  const [widest] = [...cuts, clash.length]
    .map((end, i) => ({ end, width: end - (cuts[i - 1] ?? 0) }))
    .sort((a, b) => b.width - a.width);
  return widest && widest.width > 1 ? clash.slice(0, widest.end - (widest.width >> 1)) : undefined;
}
