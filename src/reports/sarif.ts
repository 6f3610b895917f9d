import * as z from "zod";
import { plural } from "../text.ts";
import { Misshapen, readPruned } from "./json.ts";
import { type Outcome, Unreadable } from "./outcome.ts";

const level = z.enum(["none", "note", "warning", "error"]).optional();
const reference = { id: z.string().optional(), guid: z.string().optional(), index: z.int().optional() };

const location = z.object({
  physicalLocation: z
    .object({
      artifactLocation: z.object({ uri: z.string().optional() }).optional(),
      region: z.object({ startLine: z.number().optional() }).optional(),
    })
    .optional(),
});

const result = z.object({
  level,
  kind: z.enum(["fail", "pass", "open", "review", "informational", "notApplicable"]).optional(),
  ruleId: z.string().optional(),
  ruleIndex: z.int().optional(),
  rule: z
    .object({ ...reference, toolComponent: z.object({ ...reference, name: z.string().optional() }).optional() })
    .optional(),
  message: z.object({ text: z.string().optional() }),
  locations: z.array(location).nullish(),
  suppressions: z.array(z.object({ kind: z.string(), status: z.string().optional() })).nullish(),
});

const component = z.object({
  name: z.string(),
  guid: z.string().optional(),
  rules: z.array(z.object({ ...reference, defaultConfiguration: z.object({ level }).optional() })).optional(),
});

const run = z.object({
  tool: z.object({ driver: component, extensions: z.array(component).optional() }),
  invocations: z.array(z.object({ executionSuccessful: z.boolean() })).optional(),
  results: z.array(result).nullish(),
  externalPropertyFileReferences: z.object({ results: z.array(z.object({})).optional() }).optional(),
});

const log = z.object({ version: z.literal("2.1.0"), runs: z.array(run).nullable() });

type Result = z.infer<typeof result>;
type Run = z.infer<typeof run>;
type RuleReference = NonNullable<Result["rule"]>;

/** Results that are errors, or are if their rule says so: a log may list its rules after its results. */
interface Suspects {
  /** Absent when the results give their own level. */
  rule: RuleReference | undefined;
  count: number;
  first: string;
}

function describe({ ruleId, rule, locations, message }: Result): string {
  const { artifactLocation, region } = locations?.[0]?.physicalLocation ?? {};
  const place = [artifactLocation?.uri, region?.startLine].filter(Boolean).join(":");
  return [ruleId ?? rule?.id, place, message.text?.slice(0, 200)].filter(Boolean).join(" ");
}

function note(suspects: Map<string, Suspects>, found: Result): void {
  if (found.suppressions?.some(({ status = "accepted" }) => status === "accepted")) return;
  // A result that is not of kind "fail", such as a recorded pass, takes no level from its rule.
  const inherits = found.level === undefined && (found.kind ?? "fail") === "fail";
  if (!inherits && found.level !== "error") return;
  const rule = { id: found.ruleId, index: found.ruleIndex, ...found.rule };
  const key = JSON.stringify([inherits, rule]);
  const known = suspects.get(key);
  if (known) known.count++;
  else suspects.set(key, { rule: inherits ? rule : undefined, count: 1, first: describe(found) });
}

/** Tells whether a rule's default level is `error`. A reference that could mean several rules takes the worst. */
function errorRules({ driver, extensions = [] }: Run["tool"]): (rule: RuleReference) => boolean {
  const components = [driver, ...extensions];
  const errors = new Set(
    components.flatMap((c) => c.rules ?? []).filter((r) => r.defaultConfiguration?.level === "error"),
  );
  const errorIds = new Set([...errors].flatMap(({ id, guid }) => [id, guid]).filter(Boolean));
  return ({ id, guid, index = -1, toolComponent: owner }) => {
    const named = owner && components.find((c) => c.name === owner.name || (c.guid && c.guid === owner.guid));
    const indexed = (owner ? (extensions[owner.index ?? -1] ?? named) : driver)?.rules?.[index];
    if (indexed) return errors.has(indexed);
    // A result's id may add one step to its rule's: "CA5350/md5".
    return [id, id?.replace(/\/[^/]*$/, ""), guid].some((key) => errorIds.has(key));
  };
}

function problemsOf(
  { tool, invocations, results, externalPropertyFileReferences }: Run,
  suspects: Suspects[],
): string[] {
  const { name } = tool.driver;
  if (invocations?.some((invocation) => !invocation.executionSuccessful)) return [`says that ${name} did not succeed`];
  if (!results) return [`has no list of results from ${name}, so the analysis did not run`];
  if (externalPropertyFileReferences?.results?.length) return [`keeps results from ${name} in other files`];
  const isError = errorRules(tool);
  return suspects
    .filter(({ rule }) => !rule || isError(rule))
    .map(({ count, first }) => `has ${plural(count, "error")} from ${name}${count > 1 ? ", the first" : ""}: ${first}`);
}

/** Reads a SARIF 2.1.0 log. It has no tests: whatever fails it is a problem. */
export async function readSarif(chunks: AsyncIterable<string>): Promise<Outcome> {
  const suspectsByRun: Map<string, Suspects>[] = [];
  const { runs } = await readPruned(chunks, log, {
    schema: result,
    take(found, [, index]) {
      const suspects = suspectsByRun[Number(index)] ?? new Map();
      suspectsByRun[Number(index)] = suspects;
      note(suspects, found);
    },
  }).catch((error: unknown) => {
    if (!(error instanceof Misshapen)) throw error;
    throw new Unreadable(`is JSON of another format, or invalid SARIF 2.1.0 (${error.message})`);
  });
  if (!runs?.length) return { failedTests: [], problems: ["has no runs, so nothing was analysed"] };
  return { failedTests: [], problems: runs.flatMap((r, i) => problemsOf(r, [...(suspectsByRun[i]?.values() ?? [])])) };
}
