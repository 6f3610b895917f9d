import { blame } from "./blame.ts";
import { toLand } from "./landing.ts";
import type { Line } from "./line.ts";
import { assess } from "./risk.ts";
import { type Change, survey } from "./survey.ts";
import { tipFailures } from "./target.ts";

/** Why each waiting change waits, by id. */
export function explain(line: Line): Map<string, string> {
  const known = survey(line);
  const risks = assess(known);
  const landing = new Set(toLand(known)?.members);
  const suspected = new Set(risks.leads.flat());
  const isTipFailing = tipFailures(known).length > 0;

  const reason = (change: Change): string => {
    if (landing.has(change)) return "passed, and about to land";
    const smallest = Math.min(...change.running.map(({ members }) => members.length));
    if (smallest === 1) return "being tested alone";
    if (change.running.length > 0) return `being tested in a batch of ${smallest}`;
    if (isTipFailing) return "the target fails its own checks";
    const { status } = blame(change, known, risks);
    if (status === "proven") return "failed alone, and about to be put out";
    if (status === "unwitnessed") return "failed alone; waiting to see that the target passes";
    if (change.passes.length > 0) return "passed; waiting for a run that can land it";
    return suspected.has(change) ? "in a batch that failed; waiting for a smaller one" : "waiting for a runner";
  };
  return new Map(known.changes.map((change) => [change.id, reason(change)]));
}
