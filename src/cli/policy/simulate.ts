import { GateError } from "../../errors.ts";
import { type Range, readingChanges, stepsTo } from "../../git/clone-history.ts";
import type { Cause } from "../../policy/demands.ts";
import { plural, short } from "../../text.ts";
import { type Line, section, table } from "../lines.ts";
import { print } from "../output.ts";
import { type Drafting, draftOf, noRepository, repositoryOf, targetIn } from "./draft.ts";
import { type Forecast, forecast } from "./forecast.ts";

/** What became of one change, and each rule that led there, with an example of why. */
interface Fate {
  commit: string;
  outcome: "routine" | "person" | "refused";
  rules: Map<string, string>;
}

interface Share {
  rule: string;
  changes: number;
  /** Those that no other rule would have caught. */
  alone: number;
  example: { commit: string; why: string };
}

const AT_ONCE = 16;

function ruleOf({ source, name }: Cause): string {
  if (source === "sensitive") return name === "paths" ? "sensitive.paths" : `group ${name}`;
  return source === "rule" ? `rule ${name}` : "require";
}

function fateOf(commit: string, { refusals, requirements }: Forecast): Fate {
  if (refusals.length > 0)
    return { commit, outcome: "refused", rules: new Map(refusals.map(({ code, reason }) => [code, reason])) };
  const causes = requirements.flatMap(({ kind, causes }) => (kind === "approval" ? causes : []));
  const rules = new Map(causes.map((cause) => [ruleOf(cause), cause.paths[0] ?? "every change"]));
  return { commit, outcome: rules.size > 0 ? "person" : "routine", rules };
}

function tooLarge({ candidate }: Range, error: unknown): Fate {
  if (!(error instanceof GateError && error.code === "too_large")) throw error;
  return { commit: candidate, outcome: "refused", rules: new Map([[error.code, error.message]]) };
}

function tally(fates: Fate[], outcome: Fate["outcome"]): { changes: number; rules: Share[] } {
  const these = fates.filter((fate) => fate.outcome === outcome);
  const shares = new Map<string, Share>();
  for (const { commit, rules } of these) {
    for (const [rule, why] of rules) {
      const share = shares.get(rule) ?? { rule, changes: 0, alone: 0, example: { commit, why } };
      shares.set(rule, { ...share, changes: share.changes + 1, alone: share.alone + Number(rules.size === 1) });
    }
  }
  return { changes: these.length, rules: [...shares.values()].sort((a, b) => b.changes - a.changes) };
}

export async function simulate(options: Drafting & { last: number }): Promise<void> {
  const draft = draftOf(options);
  const clone = await repositoryOf(draft.policy, options);
  if (!clone) throw noRepository();
  const tip = await targetIn(clone, draft.policy);
  const steps = tip ? await stepsTo(clone, tip, options.last) : [];
  if (steps.length === 0) {
    const problem = `${clone.root} holds no change to ${draft.policy.target}.`;
    throw new GateError("not_found", problem, "Check the policy's target, and that the clone is not shallow.");
  }

  const fates: Fate[] = [];
  await readingChanges(clone, async (read) => {
    const judge = (step: Range): Promise<Fate> =>
      read(step).then(
        (change) => fateOf(step.candidate, forecast(draft, change)),
        (error) => tooLarge(step, error),
      );
    for (let start = 0; start < steps.length; start += AT_ONCE) {
      fates.push(...(await Promise.all(steps.slice(start, start + AT_ONCE).map(judge))));
    }
  });

  const [routine, person, refused] = [tally(fates, "routine"), tally(fates, "person"), tally(fates, "refused")];
  const share = (count: number): string => `${count} (${Math.round((100 * count) / fates.length)}%)`;
  const byRule = (heading: string, rules: Share[]): Line[] => {
    const rows = rules.map(({ rule, changes, alone, example }) => [
      rule,
      share(changes),
      share(alone),
      `${short(example.commit)} ${example.why}`,
    ]);
    return rows.length > 0 ? section(heading, table([["BY", "CHANGES", "BY IT ALONE", "LATEST"], ...rows])) : [];
  };
  print(options, { changes: fates.length, routine: routine.changes, person, refused }, [
    `Of the last ${plural(fates.length, "change")} to ${draft.policy.target}, ${share(routine.changes)} would have needed no person.`,
    ...byRule(`Sent to a person: ${share(person.changes)}`, person.rules),
    ...byRule(`Refused: ${share(refused.changes)}`, refused.rules),
  ]);
}
