import type { Change } from "../change/types.ts";
import { builderRuleOf } from "../policy/naming.ts";
import { permitting } from "../policy/patterns.ts";
import type { Policy } from "../policy/schema.ts";
import type { Payload } from "../records/schemas.ts";
import { plural, some } from "../text.ts";
import type { Condition, Unmet } from "../views/status.ts";
import { passed, unmet } from "./conditions.ts";

export interface ScopeFacts {
  policy: Policy;
  change: Change;
  builder: string;
  task?: Payload<"task">;
  /** Revisions that followed an objection or a rejection. */
  rounds: number;
}

function outside(change: Change, patterns: string[] | undefined, whose: string): Unmet | undefined {
  if (!patterns) return undefined;
  const permits = permitting(patterns);
  const strays = change.files.map(({ path }) => path).filter((path) => !permits(path));
  if (strays.length === 0) return undefined;
  return unmet(
    "gate.scope",
    "out_of_scope",
    `${whose} covers ${some(patterns) || "no path"}, but the change touches ${some(strays)}.`,
    "Take those paths out of the change, or ask a person to widen the scope.",
  );
}

export function judgeScope({ policy, change, builder, task }: ScopeFacts): Condition {
  return (
    outside(change, builderRuleOf(policy, builder)?.paths, `The scope of ${builder}`) ??
    outside(change, task?.paths, `Task ${task?.task_id}`) ??
    passed("gate.scope")
  );
}

/** A task can narrow the policy's limits, and never widen them. */
export function judgeLimits({ policy, change, task, rounds }: ScopeFacts): Condition {
  const excepted = permitting(policy.limits.except);
  const counted = change.files.filter(({ path }) => !excepted(path));
  const lines = counted.reduce((sum, file) => sum + file.added + file.removed, 0);
  const split = "Split it into smaller changes.";
  const used = [
    { limit: "files", count: counted.length, noun: "file", remedy: split },
    { limit: "lines", count: lines, noun: "changed line", remedy: split },
    { limit: "rounds", count: rounds, noun: "review round", remedy: "Stop revising, and ask a person to look." },
  ] as const;
  for (const { limit, count, noun, remedy } of used) {
    const most = Math.min(policy.limits[limit], task?.limits?.[limit] ?? Infinity);
    const whose = most === policy.limits[limit] ? "the policy" : `task ${task?.task_id}`;
    if (count > most) {
      const reason = `The change has ${plural(count, noun)}, and ${whose} allows ${most}.`;
      return unmet("gate.limits", "over_budget", reason, remedy);
    }
  }
  return passed("gate.limits");
}
