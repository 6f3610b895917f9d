import { posix } from "node:path";
import { type Change, type ChangedFile, MODE, NO_OBJECT, type Oid } from "../../change/types.ts";
import { GateError } from "../../errors.ts";
import type { Clone } from "../../git/clone.ts";
import { readingChanges } from "../../git/clone-history.ts";
import { describeCause } from "../../policy/demands.ts";
import { indented, styled } from "../lines.ts";
import { print } from "../output.ts";
import { cloneHere } from "../request.ts";
import { type Draft, type Drafting, draftOf, noRepository, repositoryOf } from "./draft.ts";
import { forecast } from "./forecast.ts";

/** A change that edits one line in each of these text files. */
function editing(paths: string[]): Change {
  const edit = { oldMode: MODE.file, newMode: MODE.file, oldBlob: "1".repeat(40), newBlob: "2".repeat(40) };
  const files = paths.map(
    (path): ChangedFile => ({ path: posix.join("/", path).slice(1), ...edit, content: "text", added: 1, removed: 1 }),
  );
  return { base: NO_OBJECT, candidate: NO_OBJECT, descends: true, commits: [], files, interim: [] };
}

async function commitIn(clone: Clone, name: string): Promise<Oid> {
  const commit = await clone.commit(name);
  if (commit) return commit;
  throw new GateError("not_found", `${clone.root} has no commit ${name}.`, "Give a range such as main..HEAD");
}

/** As in a proposal, the base is where the two ends part. */
async function changeIn(range: string, { policy }: Draft, options: Drafting): Promise<Change> {
  const clone = (!options.repo && (await cloneHere())) || (await repositoryOf(policy, options));
  if (!clone) throw noRepository();
  const [from = "", to = ""] = range.includes("..") ? range.split(/\.{2,3}/) : [`${range}^`, range];
  const candidate = await commitIn(clone, to || "HEAD");
  const [base] = await clone.mergeBases(await commitIn(clone, from || "HEAD"), candidate);
  if (!base)
    throw new GateError("not_descendant", `The ends of ${range} share no history.`, "Give a range such as main..HEAD");
  return readingChanges(clone, (read) => read({ base, candidate }));
}

export async function explain(paths: string[], options: Drafting & { range?: string }): Promise<void> {
  if (paths.length > 0 === Boolean(options.range)) {
    throw new GateError("usage", "Give either paths or --range.", "For examples, run: gate policy explain --help");
  }
  // Read as a path, a range would be told that it needs nothing special.
  const range = paths.find((path) => /[^/]\.\.[^/]/.test(path));
  if (range) throw new GateError("usage", `${range} looks like a range of commits.`, "Give it after --range");

  const draft = draftOf(options);
  const found = forecast(draft, options.range ? await changeIn(options.range, draft, options) : editing(paths));
  const person = found.requirements.some(({ kind }) => kind === "approval");
  print(options, found, [
    ...found.requirements.flatMap(({ name, kind, causes }) => [
      [styled("bold", name), ` (${kind})`],
      ...indented(causes.map((cause) => `because ${describeCause(cause)}`)),
    ]),
    "",
    ...found.refusals.map(({ code, reason }) => [styled("red", "It would be refused"), ` (${code}): ${reason}`]),
    person ? "A person must approve it." : "It needs no person.",
  ]);
}
