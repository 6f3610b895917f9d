import { exactMatcher, type Labelled, type Matcher, wideMatcher } from "./patterns.ts";
import type { Policy } from "./schema.ts";
import type { Flaw } from "./structure.ts";

/** A pattern, and where the policy has it. */
interface Use {
  path: Flaw["path"];
  pattern: string;
  permits: boolean;
}

/** Warns of the policy's patterns that match none of a repository's paths as they are spelt. */
export function idlePatterns(policy: Policy, paths: readonly string[]): Flaw[] {
  const uses = usesIn(policy);
  const labelled = uses.map((use): Labelled<Use> => [use.pattern, use]);
  const exact = examples(exactMatcher(labelled), paths);
  const wide = examples(wideMatcher(labelled), paths);

  return uses
    .filter((use) => !exact.has(use))
    .map((use) => {
      const { path, pattern, permits } = use;
      const near = wide.get(use);
      if (near === undefined) {
        const remedy = "Check its spelling. A pattern with a slash before its end starts from the root.";
        return { path, message: `${pattern} matches no file in the repository`, remedy };
      }
      const effect = permits ? "Here a pattern must match exactly, so spell" : "It still applies, but spell";
      const message = `${pattern} differs from ${near} only in letter case or in how accents are encoded`;
      return { path, message, remedy: `${effect} it as the repository does.` };
    });
}

/** One matching path for each pattern that has any. Any path may be a submodule, for all that its name tells. */
function examples(matcher: Matcher<Use>, paths: readonly string[]): Map<Use, string> {
  const found = new Map<Use, string>();
  for (const path of paths) {
    for (const use of matcher.matches(path, true)) if (!found.has(use)) found.set(use, path);
  }
  return found;
}

function usesIn({ builders, limits, checks, sensitive, rules }: Policy): Use[] {
  const uses =
    (permits: boolean) =>
    (at: Flaw["path"], patterns: string[] = []) =>
      patterns.map((pattern, index) => ({ path: [...at, index], pattern, permits }));
  const permits = uses(true);
  const adds = uses(false);
  return [
    Object.entries(builders).map(([name, { paths }]) => permits(["builders", name, "paths"], paths)),
    permits(["limits", "except"], limits.except),
    Object.entries(checks).map(([name, { inputs }]) => adds(["checks", name, "inputs"], inputs)),
    adds(["sensitive", "paths"], sensitive.paths),
    Object.entries(sensitive.groups).map(([name, { except }]) =>
      permits(["sensitive", "groups", name, "except"], except),
    ),
    rules.map(({ paths, except }, i) => [adds(["rules", i, "paths"], paths), permits(["rules", i, "except"], except)]),
  ].flat(3);
}
