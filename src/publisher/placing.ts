import type { Change } from "../change/types.ts";
import { fileOf, rangeOf } from "../decide/verdict-rule.ts";
import { changedLines } from "../git/changes.ts";
import type { Mirror } from "../git/mirror.ts";
import type { Cluster } from "../views/findings.ts";

/** The forge notifies for each. The rest go in the review's body. */
const MOST_INLINE = 30;

/** The line at which each finding can be shown inline. A forge refuses a whole review for one line outside its diff. */
export async function placesOf(mirror: Mirror, { files }: Change, findings: Cluster[]): Promise<Map<Cluster, number>> {
  const places = new Map<Cluster, number>();
  for (const finding of findings
    .filter(({ state, on_changed_line }) => state !== "fixed" && on_changed_line)
    .slice(0, MOST_INLINE)) {
    const file = fileOf(files, finding);
    if (!file || !finding.lines) continue;
    const [first, last] = rangeOf(finding.lines);
    const changed = await changedLines(mirror, file);
    const met = changed.find(([from, to]) => from <= last && to >= first);
    if (met) places.set(finding, Math.max(met[0], first));
  }
  return places;
}
