import type { Change, Survey, Trial } from "./survey.ts";

/**
 * The narrowest failure of changes that had all passed before, and have not passed together since. Either one of the
 * results was a flake, or some of them fail only together.
 */
export function findClash({ failures }: Survey): Trial | undefined {
  return failures.filter(isClash).sort((a, b) => a.members.length - b.members.length)[0];
}

function isClash({ at, members, orphaned }: Trial): boolean {
  const passedBefore = (change: Change) => change.checks.length === 0 || change.passes.some((pass) => pass.at < at);
  const passedSince = (pass: Trial) => pass.at > at && members.every((change) => change.passes.includes(pass));
  return !orphaned && members.length > 0 && members.every(passedBefore) && !members[0]?.passes.some(passedSince);
}

/**
 * Parts of a clash can all pass side by side, so it is searched by prefixes: one that passes lands, and one that fails
 * is a narrower clash. The next prefix halves the widest gap between those that are running.
 */
export function nextPrefix({ members }: Trial, { running }: Survey): Change[] | undefined {
  const cuts = running
    .filter((trial) => trial.lands > 0 && trial.members.every((change, i) => change === members[i]))
    .map((trial) => trial.members.length)
    .sort((a, b) => a - b);
  const failedOnce = members.some((change) => change.failures.filter(isClash).length === 1);
  if ((failedOnce || members.length === 1) && !cuts.includes(members.length)) return members;

  const [widest] = [...cuts, members.length]
    .map((end, i) => ({ start: cuts[i - 1] ?? 0, end }))
    .sort((a, b) => b.end - b.start - (a.end - a.start));
  if (!widest || widest.end - widest.start < 2) return undefined;
  return members.slice(0, (widest.start + widest.end) >> 1);
}
