import type { Change } from "../change/types.ts";
import { some } from "../text.ts";
import type { Identity } from "./identity.ts";
import { isListed } from "./keyring.ts";
import { exactMatcher, type Labelled, type Matcher, wideMatcher } from "./patterns.ts";
import { GROUPS, type Group, type Policy } from "./schema.ts";
import { groupsByNature, isLink, SENSITIVE, words } from "./sensitive.ts";

/** One reason why a change has a requirement. */
export interface Cause {
  source: "policy" | "task" | "rule" | "sensitive";
  /** The task, rule or group; "paths" for the policy's own sensitive paths. */
  name?: string;
  /** Empty when the cause holds whatever the change touches. */
  paths: string[];
}

export interface Demands {
  /** Checks, then reviews, then approvals. Last come any that a task names and the policy no longer defines. */
  requirements: Map<string, Cause[]>;
  /** Every sensitive path, even where its group asks nothing of this builder. */
  sensitive: Set<string>;
}

interface Question {
  policy: Policy;
  change: Pick<Change, "files" | "interim">;
  builder: Pick<Identity, "name" | "teams">;
  task?: { task_id: string; require?: string[] | undefined } | undefined;
}

/** What a change must have before it lands, and why. */
export function demandsOf({ policy, change, builder, task }: Question): Demands {
  const compiled = compiledFor(policy);
  const requirements = new Map<string, Cause[]>();
  const sensitive = new Set<string>();
  const demand = (names: string[], cause: Cause) => {
    for (const name of names) {
      const causes = requirements.get(name) ?? [];
      if (causes.at(-1) !== cause) causes.push(cause);
      requirements.set(name, causes);
    }
  };

  demand(policy.require, { source: "policy", paths: [] });
  if (task?.require) demand(task.require, { source: "task", name: task.task_id, paths: [] });
  for (const [{ source, name, require, builders }, paths] of triggered(compiled, change)) {
    demand(builders && !isListed(builders, builder) ? policy.sensitive.require : require, { source, name, paths });
    if (source === "sensitive") for (const path of paths) sensitive.add(path);
  }

  const rank = (name: string) => compiled.ranks.get(name) ?? Number.MAX_SAFE_INTEGER;
  return { requirements: new Map([...requirements].sort(([a], [b]) => rank(a) - rank(b))), sensitive };
}

/** A clause that can follow "because". */
export function describeCause({ source, name, paths }: Cause): string {
  if (source === "policy") return "the policy requires it of every change";
  if (source === "task") return `task ${name} requires it`;
  if (source === "rule") return `rule ${name} covers ${some(paths)}`;
  const why = name === "paths" ? "sensitive.paths" : name;
  return `${some(paths)} ${paths.length === 1 ? "is" : "are"} sensitive (${why})`;
}

/** A rule or a sensitive group: something that paths set off. */
interface Trigger {
  order: number;
  source: "rule" | "sensitive";
  name: string;
  paths: string[];
  except: string[];
  require: string[];
  /** When present, `require` is for these builders only. */
  builders?: string[] | undefined;
}

interface Compiled {
  groups: Record<Group, Trigger>;
  paths: Matcher<Trigger>;
  exceptions: Matcher<Trigger>;
  ranks: Map<string, number>;
}

/** Each trigger that the change sets off, in the policy's order, with the paths that do it. */
function triggered(compiled: Compiled, { files, interim }: Question["change"]): [Trigger, string[]][] {
  const found = new Map<Trigger, string[]>();
  for (const file of files.concat(interim)) {
    let triggers = compiled.paths.matches(file.path, isLink(file));
    for (const group of groupsByNature(file)) triggers = [...triggers, compiled.groups[group]];
    let excepted: Set<Trigger> | undefined;
    for (const trigger of triggers) {
      if (trigger.except.length > 0) {
        excepted ??= new Set(compiled.exceptions.matches(file.path));
        if (excepted.has(trigger)) continue;
      }
      const paths = found.get(trigger);
      if (!paths) found.set(trigger, [file.path]);
      else if (paths.at(-1) !== file.path) paths.push(file.path);
    }
  }
  // Only the commits on the way can bring a path a second time.
  if (interim.length > 0) for (const [trigger, paths] of found) found.set(trigger, [...new Set(paths)]);
  return [...found].sort(([a], [b]) => a.order - b.order);
}

const compiledPolicies = new WeakMap<Policy, Compiled>();

function compiledFor(policy: Policy): Compiled {
  const compiled = compiledPolicies.get(policy) ?? compile(policy);
  compiledPolicies.set(policy, compiled);
  return compiled;
}

function compile({ checks, reviews, approvals, sensitive, rules }: Policy): Compiled {
  const triggers: Trigger[] = [];
  const add = (source: Trigger["source"], rest: Omit<Trigger, "order" | "source">): Trigger => {
    const trigger = { order: triggers.length, source, ...rest };
    triggers.push(trigger);
    return trigger;
  };

  const groups = {} as Record<Group, Trigger>;
  for (const name of GROUPS) {
    const { require = sensitive.require, builders, except = [] } = sensitive.groups[name] ?? {};
    const inputs = name === "ci" ? Object.values(checks).flatMap((check) => check.inputs) : [];
    const paths = Object.values(SENSITIVE[name].paths).flatMap(words).concat(inputs);
    groups[name] = add("sensitive", { name, paths, except, require, builders });
  }
  add("sensitive", { name: "paths", paths: sensitive.paths, except: [], require: sensitive.require });
  for (const rule of rules) add("rule", rule);

  const labelled = (key: "paths" | "except") =>
    triggers.flatMap((trigger) => trigger[key].map((pattern): Labelled<Trigger> => [pattern, trigger]));
  const names = [checks, reviews, approvals].flatMap((section) => Object.keys(section));
  return {
    groups,
    paths: wideMatcher(labelled("paths")),
    exceptions: exactMatcher(labelled("except")),
    ranks: new Map(names.map((name, rank) => [name, rank])),
  };
}
