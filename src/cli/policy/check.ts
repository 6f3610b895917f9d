import { join } from "node:path";
import { GateError } from "../../errors.ts";
import { pathsAt } from "../../git/clone-history.ts";
import { describeProblem, Home, noPolicy, type Problem } from "../../home/home.ts";
import { readText } from "../../home/text-file.ts";
import { locate, valueOrThrow } from "../../home/yaml.ts";
import { lint } from "../../policy/lint.ts";
import type { Policy } from "../../policy/schema.ts";
import type { Flaw } from "../../policy/structure.ts";
import { nowInSeconds } from "../../records/envelope.ts";
import { plural } from "../../text.ts";
import { type Line, type Span, styled } from "../lines.ts";
import { EXIT, print } from "../output.ts";
import { type Drafting, repositoryOf, targetIn } from "./draft.ts";

/** The files at the target, where its repository is at hand. */
async function pathsFor(policy: Policy, options: Drafting): Promise<string[] | "no target" | undefined> {
  // Unless one was asked for, a repository that this account cannot read is only one that is not here.
  const clone = await repositoryOf(policy, options).catch((error) =>
    options.repo ? Promise.reject(error) : undefined,
  );
  if (!clone) return undefined;
  const tip = await targetIn(clone, policy);
  return tip ? pathsAt(clone, tip) : "no target";
}

const NO_TARGET: Flaw = {
  path: ["target"],
  message: "the repository has no such branch",
  remedy: "Correct it, or push a first commit there.",
};

export async function check(options: Drafting): Promise<void> {
  const home = new Home(options.home);
  const { policies, invalid, keyring, problems } = home.current();
  const { repository } = options;
  if (repository && !policies.has(repository) && !invalid.has(repository)) {
    throw noPolicy(repository);
  }
  if (options.repo && !repository && policies.size > 1) {
    throw new GateError(
      "usage",
      "The gate has several policies.",
      "Say which one --repo is for, with --repository NAME",
    );
  }

  const errors = [...problems];
  const warnings: Problem[] = [];
  const unseen: string[] = [];
  for (const [name, policy] of [...policies].filter(([name]) => !repository || name === repository)) {
    const file = `policy/${name}.yaml`;
    const text = valueOrThrow(readText(join(home.dir, file), file), "config_invalid");
    const paths = await pathsFor(policy, options);
    const found = lint(policy, keyring, paths === "no target" ? undefined : paths, nowInSeconds());
    errors.push(...locate(file, text, found.errors));
    warnings.push(...locate(file, text, paths === "no target" ? [NO_TARGET, ...found.warnings] : found.warnings));
    if (!paths) unseen.push(name);
  }

  const listed = (label: Span, all: Problem[]): Line[] =>
    all.map((problem) => [label, ": ", describeProblem({ ...problem, file: join(options.home, problem.file) })]);
  const files = `${plural(policies.size + invalid.size, "policy file")} and ${plural(keyring.identities.length, "valid key file")}`;
  print(options, { errors, warnings, patterns_unchecked: unseen }, [
    ...listed(styled("red", "error"), errors),
    ...listed(styled("yellow", "warning"), warnings),
    `${files}: ${plural(errors.length, "error")}, ${plural(warnings.length, "warning")}.`,
    ...(unseen.length > 0
      ? [`To try the patterns of ${unseen.join(", ")} on real paths, name a clone with --repo DIR`]
      : []),
  ]);
  if (errors.length > 0) process.exitCode = EXIT.refused;
}
