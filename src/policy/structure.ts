import { nearest } from "./nearest.ts";
import type { Policy } from "./schema.ts";

/** Something wrong at one place in a file. `path` is the keys and list positions that lead there. */
export interface Flaw {
  path: (string | number)[];
  message: string;
  remedy: string;
}

/** The rules that tie the parts of a policy together. None depends on key files, so removing a key breaks none. */
export function structuralFlaws(policy: Policy): Flaw[] {
  return [namespace, unknownRequirements, safeguards, lanes].flatMap((rule) => [...rule(policy)]);
}

const SECTIONS = ["checks", "reviews", "approvals"] as const;

function* namespace(policy: Policy): Iterable<Flaw> {
  const sectionOf = new Map<string, string>();
  for (const section of SECTIONS) {
    for (const name of Object.keys(policy[section])) {
      const other = sectionOf.get(name);
      const remedy = "Rename one: checks, reviews and approvals share one namespace.";
      if (other) yield { path: [section, name], message: `${name} is also under ${other}`, remedy };
      sectionOf.set(name, section);
    }
  }
  const ruleNames = new Set<string>();
  for (const [index, { name }] of policy.rules.entries()) {
    if (ruleNames.has(name)) {
      yield { path: ["rules", index, "name"], message: `two rules are named ${name}`, remedy: "Rename one." };
    }
    ruleNames.add(name);
  }
}

function* unknownRequirements(policy: Policy): Iterable<Flaw> {
  const defined = new Set(SECTIONS.flatMap((section) => Object.keys(policy[section])));
  function* within(at: Flaw["path"], names: string[] = []): Iterable<Flaw> {
    for (const [index, name] of names.entries()) {
      if (defined.has(name)) continue;
      const guess = nearest(name, [...defined]);
      const define = guess ? `Did you mean ${guess}? If not, define` : "Define";
      const remedy = `${define} it under checks, reviews or approvals.`;
      yield { path: [...at, "require", index], message: `unknown requirement ${name}`, remedy };
    }
  }
  yield* within([], policy.require);
  yield* within(["sensitive"], policy.sensitive.require);
  for (const [name, group] of Object.entries(policy.sensitive.groups)) {
    yield* within(["sensitive", "groups", name], group.require);
  }
  for (const [index, rule] of policy.rules.entries()) yield* within(["rules", index], rule.require);
}

/** No change lands unreviewed, and no sensitive one without a person unless its builder is named for that. */
function* safeguards({ require, reviews, approvals, sensitive }: Policy): Iterable<Flaw> {
  const holds = (names: string[], section: object) => names.some((name) => Object.hasOwn(section, name));
  if (!holds(require, reviews) && !holds(require, approvals)) {
    const message = "holds no review or approval, so a change could land unread";
    yield { path: ["require"], message, remedy: "Add a name from reviews or approvals." };
  }
  if (!holds(sensitive.require, approvals)) {
    const message = "holds no approval, so a sensitive change could land without a person";
    yield { path: ["sensitive", "require"], message, remedy: "Add a name from approvals." };
  }
  for (const [name, group] of Object.entries(sensitive.groups)) {
    const at = ["sensitive", "groups", name];
    if (group.require && !group.builders && !holds(group.require, approvals)) {
      const remedy = "Add an approval, or list under builders those who may do without one.";
      yield { path: [...at, "require"], message: "holds no approval, and would apply to every builder", remedy };
    }
    if (group.builders && !group.require) {
      const remedy = "Add require, with what these builders need in place of sensitive.require.";
      yield { path: [...at, "builders"], message: "has no effect without require", remedy };
    }
  }
  for (const [name, { approvers, codeowners }] of Object.entries(approvals)) {
    if (approvers.length > 0 || codeowners) continue;
    const remedy = "List its approvers, or set codeowners: true.";
    yield { path: ["approvals", name], message: "nobody can give this approval", remedy };
  }
}

function* lanes({ builders, target }: Policy): Iterable<Flaw> {
  const claimed: { name: string; refs: string }[] = [];
  for (const [name, { refs, pull_requests }] of Object.entries(builders)) {
    if (refs) claimed.push({ name, refs });
    else if (!pull_requests) {
      const remedy = `Give it a lane, as in refs: refs/heads/agents/${name}/, or set pull_requests: true.`;
      yield { path: ["builders", name], message: "this builder has no way to propose", remedy };
    }
  }

  // In order, the lanes inside another come straight after it.
  let outer: (typeof claimed)[number] | undefined;
  for (const lane of claimed.sort((a, b) => Number(a.refs > b.refs) - Number(a.refs < b.refs))) {
    const path = ["builders", lane.name, "refs"];
    const remedy = `Give each builder a prefix of its own, such as refs/heads/agents/${lane.name}/`;
    if (target.startsWith(lane.refs)) yield { path, message: `this lane holds the target, ${target}`, remedy };
    else if (outer && lane.refs.startsWith(outer.refs)) {
      yield { path, message: `this lane overlaps that of ${outer.name}, ${outer.refs}`, remedy };
    } else outer = lane;
  }
}
